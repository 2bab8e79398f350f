"""The faults of a table that would make a study wrong."""
