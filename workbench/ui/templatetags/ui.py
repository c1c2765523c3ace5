from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.translation import get_language

from workbench.authority.policy import Policy
from workbench.ui import columns, formats
from workbench.ui.history.entries import stored_text
from workbench.ui.offers import Offer

register = template.Library()

register.simple_tag(columns.badge)
register.filter(stored_text)
register.filter(formats.zone_name)


@register.simple_tag
@cache
def asset(path: str) -> str:
    return static(path)


@register.simple_tag
def fixed(name: str) -> str:
    """Includes a template that has no variables, so that it is drawn once for each language."""
    return _drawn(name, get_language())


@cache
def _drawn(name: str, language: str) -> str:
    return render_to_string(name)


@register.simple_block_tag
def technical(content: str) -> str:
    """Put facts that only an engineer needs under a closed heading, Technical details."""
    return render_to_string("components/technical.html", {"content": content})


@register.filter
def day(value: date | None, policy: Policy) -> str:
    return formats.day(value, policy) if value else ""


@register.filter
def month(value: date, policy: Policy) -> str:
    return formats.month(value, policy)


@register.filter
def instant(value: datetime | None, policy: Policy) -> str:
    return formats.instant(value, policy) if value else ""


@register.filter
def money(value: Decimal | str, policy: Policy) -> str:
    return formats.money(value, policy)


@register.simple_tag
def state(record: Any, field: str) -> str:
    """A badge for one of a record's choices, in the tone that its model gives it."""
    label = getattr(record, f"get_{field}_display")()
    return columns.badge(label, record.TONES.get(getattr(record, field), "plain"))


@register.filter
def unavailable(offers: list[Offer]) -> list[Offer]:
    return [offer for offer in offers if offer.refusal]
