"""A list's columns. Rows are drawn here, since a template loop takes several times as long."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from html import escape
from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince
from django.utils.translation import gettext

from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise
from workbench.ui import formats


def badge(label: StrOrPromise, tone: str) -> SafeString:
    """Tones are good, warn, bad, info and plain. The words always carry the meaning too."""
    return _badge(str(label), tone)


@lru_cache(maxsize=1024)
def _badge(label: str, tone: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, label)


def age(since: datetime, access: AccessContext) -> SafeString:
    """A remark for a column of instants."""
    return format_html('<span class="quiet">({})</span>', timesince(since, access.now, depth=1))


@dataclass(frozen=True)
class Column:
    heading: StrOrPromise
    lookup: str
    show: formats.Format = formats.text
    sort: str = ""  # Its name in `?sort=`. The values must never be null.
    style: str = ""  # `number` aligns it right; `extra` leaves it out on a narrow screen.
    tones: Mapping[str, str] = field(default_factory=dict)  # Draws each value as a badge.
    remark: Callable[[Any, AccessContext], SafeString | None] | None = None
    sorted_by: str = ""  # What an index is in order of, if that is not the lookup itself.
    # Given the values of some rows by id, it returns those that a query could not get right.
    correct: Callable[[Mapping[int, Any], AccessContext], Mapping[int, Any]] | None = None

    def html(self, value: Any, access: AccessContext) -> str:
        if value is None or value == "":
            return ""
        shown = self.show(value, access.policy)
        html = badge(shown, self.tones.get(value, "plain")) if self.tones else escape(str(shown))
        remark = self.remark and self.remark(value, access)
        return f"{html} {remark}" if remark else html

    def exported(self, value: Any, access: AccessContext) -> object:
        """Dates and numbers stay what they are, so that a spreadsheet can reckon with them."""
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
        if column.correct:
            right = column.correct({row[0]: row[at] for row in rows}, access)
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
    """Each row is its id and then a value for each column. The first column links to the record."""
    start, _, end = reverse(route, args=[0]).rpartition("0")
    first, *others = columns
    cells = [_cell(column, access) for column in others]
    select = escape(gettext("Select"))
    lines = []
    for pk, name, *values in corrected(rows, columns, access):
        label = first.html(name, access)
        tick = (
            f'<td class="tick"><label><input type="checkbox" name="ids" value="{pk:d}" form="bulk">'
            f'<span class="unseen">{select} {label}</span></label></td>'
        )
        lines.append(
            f"<tr>{tick if ticks else ''}"
            f'<th scope="row"><a data-record="{pk:d}" href="{start}{pk:d}{end}">{label}</a></th>'
            f"{''.join([cell(value) for cell, value in zip(cells, values, strict=True)])}</tr>"
        )
    return mark_safe("\n".join(lines))


def _cell(column: Column, access: AccessContext) -> Callable[[Any], str]:
    style = (
        f"{column.style} date" if column.show in (formats.day, formats.instant) else column.style
    )
    tag = f'<td class="{style.strip()}">' if style else "<td>"
    return cache(lambda value: f"{tag}{column.html(value, access)}</td>")
