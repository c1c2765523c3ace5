"""The yardstick for pages: the same 50 rows from a hand-written view, on stock middleware.

It has no permissions, tabs, counts, filters or page shell.
"""

from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponse
from django.template import engines
from django.test import override_settings
from django.urls import include, path

from benchmarks.results import milliseconds
from benchmarks.stock_middleware import MIDDLEWARE
from benchmarks.visitor import Visitor
from reviews.agreements.models import Review
from workbench.authority.models import Office

NAME = "bare view"
LIST, OTHER = 1.5, 3  # How many times as long a list may take, and any other page.

PAGE = engines["django"].from_string(
    """<table>{% for row in rows %}<tr>
    <td><a href="{% url 'review' row.pk %}">{{ row.agreement__case__reference }}</a></td>
    <td>{{ row.agreement__case__subject }}</td><td>{{ row.kind }}</td>
    <td>{{ row.due_on|date }}</td><td>{{ row.agreement__monthly_amount|floatformat:"2g" }}</td>
    </tr>{% endfor %}</table>"""
)


@login_required
def queue(request: HttpRequest) -> HttpResponse:
    rows = Review.objects.filter(state="open").order_by("due_on", "pk")
    if office := request.GET.get("office"):
        rows = rows.filter(agreement__case__office=office)
    columns = (
        "agreement__case__reference",
        "agreement__case__subject",
        "agreement__monthly_amount",
    )
    return HttpResponse(PAGE.render({"rows": rows.values("pk", "kind", "due_on", *columns)[:50]}))


urlpatterns = [path("", include("workbench.config.urls")), path("bare/", queue)]


def timer(scope: str) -> Callable[[], float]:
    """Return a timer of the view for the largest "county", or for the "state"."""
    settings.ROOT_URLCONF = __name__
    with override_settings(MIDDLEWARE=MIDDLEWARE):
        visitor = Visitor("supervisor", WSGIHandler())
    office = Office.objects.get(code="ALDER").pk if scope == "county" else ""
    return partial(milliseconds, partial(visitor.get_full_page, f"/bare/?office={office}", "<tr>"))
