"""A list's columns, and how their values are shown and exported."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from html import escape
from operator import call
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince
from django.utils.translation import gettext
from markupsafe import Markup

from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise
from workbench.ui import formats


def badge(label: StrOrPromise, tone: str) -> SafeString:
    """Return a label in a tone: good, warn, bad, info or plain. Its words must suffice alone."""
    return _badge(str(label), tone)


@lru_cache(maxsize=1024)
def _badge(label: str, tone: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, label)


def age(since: datetime, access: AccessContext) -> SafeString:
    """Return how long ago an instant was, as a column's `remark`."""
    return format_html('<span class="quiet">({})</span>', timesince(since, access.now, depth=1))


@dataclass(frozen=True)
class Column:
    """One column of a list: its heading, the lookup that gives its values, and their format."""

    heading: StrOrPromise
    lookup: str
    show: formats.Format = formats.text
    sort: str = ""  # Its name in `?sort=`. The values must never be null.
    style: str = ""  # `number` aligns it right; `extra` leaves it out on a narrow screen.
    tones: Mapping[str, str] = field(default_factory=dict)  # Draws each value as a badge.
    remark: Callable[[Any, AccessContext], SafeString | None] | None = None
    sorted_by: str = ""  # What an index is in order of, if that is not the lookup itself.
    # For a value that needs a rule in Python. Given a page's values by row id, it returns the
    # ones to show in their place.
    override_values: Callable[[Mapping[int, Any], AccessContext], Mapping[int, Any]] | None = None

    def html(self, value: Any, access: AccessContext) -> Markup:
        if value is None or value == "":
            return Markup()
        shown = self.show(value, access.policy)
        html = badge(shown, self.tones.get(value, "plain")) if self.tones else escape(str(shown))
        remark = self.remark and self.remark(value, access)
        return Markup(f"{html} {remark}" if remark else html)

    def exported(self, value: Any, access: AccessContext) -> object:
        """Return a value for a spreadsheet, in which dates and numbers keep their types."""
        if isinstance(value, datetime):
            return value.astimezone(access.policy.agency.time_zone).replace(microsecond=0)
        if isinstance(value, Decimal):
            return formats.plain_money(value, access.policy)
        if value is None or isinstance(value, date | int | float):
            return value
        return str(self.show(value, access.policy))


def corrected(
    rows: Sequence[Sequence[Any]], columns: Sequence[Column], access: AccessContext
) -> Sequence[Sequence[Any]]:
    """Return the rows, each an id and then its values, with their columns' corrections."""
    for at, column in enumerate(columns, start=1):
        if column.override_values:
            right = column.override_values({row[0]: row[at] for row in rows}, access)
            rows = [(*row[:at], right.get(row[0], row[at]), *row[at + 1 :]) for row in rows]
    return rows


def draw_rows(
    rows: Sequence[Sequence[Any]],
    columns: Sequence[Column],
    route: str,
    access: AccessContext,
    *,
    ticks: bool,
) -> SafeString:
    """Return table rows, each from an id and a value for each column. The first is a link."""
    start, _, end = reverse(route, args=[0]).rpartition("0")
    first, *others = columns
    cells = [_cell(column, access) for column in others]
    drawn = [
        (pk, f"{start}{pk}{end}", first.html(name, access), map(call, cells, values))
        for pk, name, *values in corrected(rows, columns, access)
    ]
    context = {"rows": drawn, "tick_label": ticks and gettext("Select")}
    return mark_safe(render_to_string("components/rows.jinja", context, using="jinja2"))


def _cell(column: Column, access: AccessContext) -> Callable[[Any], tuple[Markup, Markup]]:
    """Return a function that gives a value's CSS class and HTML. Many values repeat in a page."""
    is_date = column.show in (formats.day, formats.instant)
    style = Markup.escape(f"{column.style} date".strip() if is_date else column.style)
    return cache(lambda value: (style, column.html(value, access)))
