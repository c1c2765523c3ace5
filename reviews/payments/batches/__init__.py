"""Releasing payments, and the numbered batches in which they reach the bank."""
