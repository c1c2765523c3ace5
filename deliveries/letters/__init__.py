"""Printing letters in batches, and confirming that they were posted."""
