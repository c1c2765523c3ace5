"""The reader's language. It is kept in a cookie, so choosing one writes nothing."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.signals import request_finished
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.views.decorators.http import require_POST
from django.views.i18n import set_language


@login_not_required
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    return set_language(request)


@receiver(request_finished)
def forget(**kwargs: Any) -> None:
    """Django would leave it on the thread. A download needs it until its last row is sent."""
    translation.deactivate()
