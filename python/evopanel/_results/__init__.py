"""What the results and reports of all analyses share."""
