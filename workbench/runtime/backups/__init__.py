"""These modules write, check and load backup files, with PostgreSQL's own programs."""

from django.core.management import CommandError


class BackupError(CommandError):
    """A backup or a restore cannot go on. The message is for the user."""
