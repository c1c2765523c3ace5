"""The journal: one signed entry for every change. `authority` writes it, and `seals` checks it."""
