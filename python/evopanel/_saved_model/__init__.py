"""The model that users take home: its file, its predictions and its validation."""
