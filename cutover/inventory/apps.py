from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class InventoryConfig(AppConfig):
    name = "cutover.inventory"

    def ready(self) -> None:
        autodiscover_modules("pending")
