"""Tables in: files as pandas DataFrames."""
