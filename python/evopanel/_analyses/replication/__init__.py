"""`Study.replicate_search`."""
