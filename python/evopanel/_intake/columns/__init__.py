"""What each column holds, and the role that it plays."""
