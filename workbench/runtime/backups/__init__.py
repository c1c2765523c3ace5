"""Backup files: their format, their keys, and PostgreSQL's programs that write and load them."""

from django.core.management import CommandError


class BackupError(CommandError):
    """A backup or a restore cannot go on. The text is for the user."""
