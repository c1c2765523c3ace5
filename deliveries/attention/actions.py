from deliveries.attention import letters, repeats, rows

__all__ = ["letters", "repeats", "rows"]
