"""The searches and models, and their scikit-learn faces."""
