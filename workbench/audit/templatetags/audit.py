from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.roles import CASE_READERS, Role
from workbench.lazy import StrOrPromise
from workbench.ui.history import entries

register = template.Library()
register.filter("described", entries.describe)


@register.simple_tag
def audit_tabs(access: AccessContext, path: str) -> list[tuple[StrOrPromise, str, bool]]:
    """Return each audit page that has something for this reader: label, URL and if it is open."""
    reads_cases = access.holds(*CASE_READERS)
    tabs = [
        (_("All changes"), "journal", True),
        (_("Stopped payments"), "stopped", reads_cases),
        (_("Past roles"), "holders", access.covers(None, Role.AUDITOR, Role.ADMINISTRATOR)),
        (_("Reports"), "reports", reads_cases),
        (_("Seals"), "seals", access.covers(None, Role.AUDITOR)),
    ]
    urls = {reverse(route): label for label, route, is_shown in tabs if is_shown}
    here = max((url for url in urls if path.startswith(url)), key=len, default="")
    return [(label, url, url == here) for url, label in urls.items()]


@register.filter
def figure_rows(rows: Iterable[Sequence[Any]]) -> SafeString:
    """Render rows of a name and numbers. A template would be slow with one for every office."""
    lines = []
    for name, *numbers in rows:
        cells = "".join([f'<td class="number">{number:,}</td>' for number in numbers])
        lines.append(f'<tr><th scope="row">{escape(str(name or ""))}</th>{cells}</tr>')
    return mark_safe("".join(lines))
