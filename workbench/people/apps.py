from importlib import import_module

from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "workbench.people"

    def ready(self) -> None:
        import_module("workbench.people.invitations")
        import_module("workbench.people.offices.actions")
