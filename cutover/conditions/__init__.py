"""What must be true before the workbench reopens."""
