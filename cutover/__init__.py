"""Planning a cutover, pausing every writer, and reopening."""
