from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "workbench.accounts"

    def ready(self) -> None:
        import_module("workbench.accounts.language")
        from workbench.accounts.identities.queries import was_linked
        from workbench.accounts.views import panel
        from workbench.people.panels import PANELS
        from workbench.people.queries import OTHER_WAYS_IN

        PANELS.append(panel)
        OTHER_WAYS_IN.append(was_linked())
