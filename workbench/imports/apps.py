from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class ImportsConfig(AppConfig):
    name = "workbench.imports"

    def ready(self) -> None:
        autodiscover_modules("importers")
