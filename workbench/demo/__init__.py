"""A synthetic agency to try the workbench on. No name in it is a real person's."""
