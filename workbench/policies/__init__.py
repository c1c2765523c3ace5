"""Changing the policy: an administrator proposes a text, reads its difference, and publishes."""
