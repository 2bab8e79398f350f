"""What `find_panel` adds or does otherwise for follow-up times."""
