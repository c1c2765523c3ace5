"""Years of journal for the larger demos, written in bulk around their imported agreements."""
