from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class InventoryConfig(AppConfig):
    name = "cutover.inventory"

    def ready(self) -> None:
        from cutover.inventory import queries
        from deliveries.payer.pending import owners

        owners.register(queries.owns_the_pause)
        autodiscover_modules("unfinished")
