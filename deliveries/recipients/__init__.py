"""Who is written to, and at which address. Their pages and actions are in `contacts`."""
