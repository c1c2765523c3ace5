"""A runbook has steps that people mark as done, and checks whose evidence they record."""
