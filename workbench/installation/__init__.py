"""These modules set up and upgrade an installation, and check that it is ready for use."""
