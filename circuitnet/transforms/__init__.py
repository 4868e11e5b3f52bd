"""The same logic in another shape."""
