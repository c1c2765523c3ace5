"""Assigning, transferring and restricting cases."""
