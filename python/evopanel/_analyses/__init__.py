"""A folder for each analysis, with its run, result and report."""
