"""What each result's report says, and in which order."""
