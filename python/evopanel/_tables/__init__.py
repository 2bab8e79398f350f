"""Tables in: files and frames as pandas DataFrames."""
