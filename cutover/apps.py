from django.apps import AppConfig


class CutoverConfig(AppConfig):
    name = "cutover"

    def ready(self) -> None:
        from cutover.releases.queries import owns_the_pause
        from deliveries.payer.pending import owners

        owners.register(owns_the_pause)
