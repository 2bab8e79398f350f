"""`Study.compare_adjustments`."""
