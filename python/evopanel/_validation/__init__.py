"""Honest measures of how a procedure does on people it has not seen."""
