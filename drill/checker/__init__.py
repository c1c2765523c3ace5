"""Compares what users were told, what providers received and what the databases hold.

It imports nothing from the product, so it cannot share its mistakes.
"""
