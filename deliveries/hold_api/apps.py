from django.apps import AppConfig


class HoldApiConfig(AppConfig):
    name = "deliveries.hold_api"
    label = "holds"  # Its tables and migrations are stored under this label.
