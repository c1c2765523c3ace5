"""Resolving the difference between what a month has paid and what it is due."""
