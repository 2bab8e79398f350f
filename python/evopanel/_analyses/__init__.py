"""The analyses. Each computes plain data from an intake, and returns a result."""
