from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "reviews.payments"

    def ready(self) -> None:
        from deliveries.payer import hooks
        from reviews.payments.payer import PayerHooks

        hooks.register(PayerHooks())
