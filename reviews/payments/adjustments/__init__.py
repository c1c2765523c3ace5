"""Resolving what a paid month is short or over by, and collecting an overpayment."""
