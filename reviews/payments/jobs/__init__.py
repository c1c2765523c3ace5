"""The background jobs that open each month and recalculate the queued ones."""
