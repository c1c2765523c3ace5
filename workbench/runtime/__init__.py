"""The runtime is the command line, its processes, the private database and backups."""
