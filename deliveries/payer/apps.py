from django.apps import AppConfig


class PayerConfig(AppConfig):
    name = "deliveries.payer"
    label = "commands"  # Its tables and migrations are stored under this label.
