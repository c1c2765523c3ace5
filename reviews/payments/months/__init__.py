"""A month's pages: its payments and totals, what is missing, and what has changed."""
