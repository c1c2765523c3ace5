"""Tells open pages that something changed. They fetch it through their ordinary URLs."""
