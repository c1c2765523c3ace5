"""Seals over the journal, and the verification that shows tampering."""
