"""Taking a channel live or back into rehearsal, and reporting its health."""
