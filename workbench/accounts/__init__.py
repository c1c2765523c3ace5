"""Signing in: passwords, single sign-on, second factors, sessions and language."""
