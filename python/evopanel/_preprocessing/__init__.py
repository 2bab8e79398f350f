"""The steps that are learned from training rows to turn variables into model columns."""
