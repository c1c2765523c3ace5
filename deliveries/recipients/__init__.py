"""Who is written to, and at which address. Their pages and forms are in `contacts`."""
