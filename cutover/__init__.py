"""This app plans cutovers, pauses every writer, and reopens after a pause or a restore."""
