from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from workbench.database import guards


class AuthorityConfig(AppConfig):
    name = "workbench.authority"

    def ready(self) -> None:
        pre_migrate.connect(guards.admit_migrations, sender=self)
        post_migrate.connect(guards.end_migrations, sender=self)
        # Each declares an action that only puts something on record.
        import_module("workbench.authority.exports")
        import_module("workbench.authority.perform")
