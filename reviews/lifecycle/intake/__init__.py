"""Adding agreements, one at a time through a form or many from a file."""
