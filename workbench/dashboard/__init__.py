"""The home page, the menu and the search across every kind of record."""
