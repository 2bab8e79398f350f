"""A class for each `method` of search."""
