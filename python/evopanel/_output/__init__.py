"""Plain data as files: tables, JSON and the HTML report."""
