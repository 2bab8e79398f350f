"""A table as numbers: its variables, its people, and what is learned to prepare them."""
