"""A table as numbers: its variables, its people, and their splits."""
