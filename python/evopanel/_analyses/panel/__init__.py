"""`Study.find_panel`."""
