"""The journal as a list, with its filters and its export."""
