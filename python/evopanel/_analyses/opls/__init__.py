"""`Study.opls`."""
