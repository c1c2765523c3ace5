"""Imports and exports files. Each app declares its kinds of file in `importers.py`."""
