"""Years of journal for the larger agencies, written in bulk around their imported agreements.

It replaces the journal and goes around the write path, so it is never part of the product.
"""
