"""A restored installation stays paused until people have reconciled what its backup lacks."""
