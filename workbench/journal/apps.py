from django.apps import AppConfig
from django.db.backends.signals import connection_created

from workbench.database import instants


class JournalConfig(AppConfig):
    name = "workbench.journal"

    def ready(self) -> None:
        connection_created.connect(instants.install)
