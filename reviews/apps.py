from importlib import import_module

from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        """Declare the kinds of notice that this app sends."""
        import_module("reviews.agreements.notices.kinds")
        import_module("reviews.reminders.kinds")
