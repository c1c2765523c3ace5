"""The conditions that must be met before the workbench reopens, and the reopening itself."""
