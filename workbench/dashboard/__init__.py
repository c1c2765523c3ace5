"""The home page, the navigation and the search across every kind of record."""
