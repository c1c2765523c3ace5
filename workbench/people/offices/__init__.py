"""The tree of offices."""
