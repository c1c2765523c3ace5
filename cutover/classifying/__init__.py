"""What is to become of each command that a pause caught unfinished."""
