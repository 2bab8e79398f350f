"""The ways of choosing a panel, and what it may cost."""
