"""Changing the policy: an administrator proposes a text, reads what differs, and publishes it."""
