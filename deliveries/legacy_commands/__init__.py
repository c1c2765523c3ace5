"""Commands imported from an older system, their quarantine and their classes."""
