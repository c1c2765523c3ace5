from django.apps import AppConfig


class LegacyCommandsConfig(AppConfig):
    name = "deliveries.legacy_commands"
    label = "older"  # Its tables and migrations are stored under this label.
