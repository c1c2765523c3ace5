from importlib import import_module

from django.apps import AppConfig
from django.db.models import Q

from reviews.codes import NOT_ENDED


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        """Declare the kinds of notice that this app sends, and say which cases are still open."""
        from workbench.people import caseload

        caseload.STILL_OPEN.append(Q(agreement__status__in=NOT_ENDED))
        import_module("reviews.agreements.notices.kinds")
        import_module("reviews.reminders.kinds")
