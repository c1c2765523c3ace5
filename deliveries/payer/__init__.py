"""The sending end of the hold protocol: admissions, their saved commands, and each attempt."""
