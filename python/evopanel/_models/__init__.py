"""What predicts: panel models, stepwise selection, strata and OPLS."""
