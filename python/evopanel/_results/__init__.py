"""What the analyses return, and the saved model."""
