from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "workbench.accounts"

    def ready(self) -> None:
        import_module("workbench.accounts.language")
        from workbench.accounts.views import panel
        from workbench.people.panels import PANELS

        PANELS.append(panel)
