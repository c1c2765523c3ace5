"""What narrows a list: choices from a menu, and what is typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.authority.clock import start_of
from workbench.authority.models import Office
from workbench.authority.refusals import Invalid
from workbench.authority.roles import Level
from workbench.forms.fields import DayField, require_between, tidy
from workbench.lazy import StrOrPromise

T = TypeVar("T")


def asked_in(request: HttpRequest) -> dict[str, str]:
    """Return the query string's values, tidied as pasted text is."""
    return {key: tidy(value.replace("\0", "")) for key, value in request.GET.dict().items()}


@dataclass(frozen=True)
class Filter:
    """A menu above a list. `rows` gives the condition for the value that is chosen."""

    key: str  # Its name in the URL.
    label: StrOrPromise
    everything: StrOrPromise  # The label of the choice that filters nothing out.
    choices: Mapping[str, StrOrPromise]
    rows: Callable[[str], Q]

    @classmethod
    def on(
        cls,
        lookup: str,
        label: StrOrPromise,
        everything: StrOrPromise,
        choices: Mapping[str, StrOrPromise],
    ) -> "Filter":
        key = lookup.rpartition("__")[2]
        return cls(key, label, everything, choices, lambda value: Q((lookup, value)))

    def options(self, chosen: str) -> SafeString:
        context = {"choices": {"": self.everything, **self.choices}, "chosen": chosen}
        return mark_safe(render_to_string("components/options.jinja", context, using="jinja2"))


@dataclass(frozen=True)
class OfficeFilter(Filter):
    members: Callable[[str], list[int]]  # The offices that a choice stands for.


def office_filter(access: AccessContext, lookup: str) -> OfficeFilter:
    """Return a filter by an office and those below it. It is shown if there are two or more."""
    grants = access.grants
    only_one = len({g.office_id for g in grants}) == 1 and grants[0].level == Level.COUNTY
    found = [] if only_one else _offices(access).values()
    names = {str(pk): name for pk, name, _parent in found}

    def members(value: str) -> list[int]:
        return [int(value), *(pk for pk, _name, up in found if str(up) == value)]

    return OfficeFilter(
        "office",
        _("Office"),
        _("All offices"),
        {str(grants[0].office_id): grants[0].office_name} if only_one else names,
        lambda value: Q((f"{lookup}__in", members(value))),
        members,
    )


@shapes.statement
def _offices(access: AccessContext) -> QuerySet[Office, Any]:
    offices = Office.visible_to(access).exclude(level=Level.STATE).order_by("name")
    return offices.values_list("pk", "label", "parent")


class Input(NamedTuple):
    key: str
    label: StrOrPromise
    type: str  # The `type` of its HTML element.
    value: str
    problem: str


class Inputs:
    """A page's typed filters. Reading one also puts it in the form, with what was typed."""

    def __init__(self, asked: Mapping[str, str]) -> None:
        self.asked = asked
        self.fields: list[Input] = []

    @property
    def kept(self) -> dict[str, str]:
        return {each.key: each.value for each in self.fields if self.asked.get(each.key)}

    @property
    def problems(self) -> list[Input]:
        return [each for each in self.fields if each.problem]

    def read(
        self,
        key: str,
        label: StrOrPromise,
        parse: Callable[[str], T],
        *,
        type: str = "text",
        default: str = "",
    ) -> T | None:
        """Return the parsed value, or None if it is blank or `parse` finds it `Invalid`."""
        value, parsed, problem = self.asked.get(key) or default, None, ""
        try:
            parsed = parse(value) if value else None
        except Invalid as refusal:
            problem = f"{label}: {refusal}"
        self.fields.append(Input(key, label, type, value, problem))
        return parsed

    def day(
        self,
        key: str,
        label: StrOrPromise,
        *,
        default: date | None = None,
        earliest: date | None = None,
        latest: date | None = None,
    ) -> date | None:
        def parse(typed: str) -> date:
            try:
                day: date = DayField().clean(typed)
                require_between(day, earliest, latest)
            except ValidationError as error:
                raise Invalid(error.messages[0]) from error
            return day

        return self.read(key, label, parse, type="date", default=str(default or ""))

    def period(self, access: AccessContext, lookup: str, *, days: int = 0) -> Q:
        """Match the instants from one typed day through another, by default the last `days`."""
        usual = access.today - timedelta(days=days - 1) if days else None
        first = self.day("from", pgettext_lazy("period", "From"), default=usual)
        last = self.day("to", pgettext_lazy("period", "To"), earliest=first)
        zone = access.policy.agency.time_zone
        since = Q((f"{lookup}__gte", start_of(first, zone))) if first else Q()
        return since & (Q((f"{lookup}__lt", end_of(last, access))) if last else Q())


def end_of(day: date, access: AccessContext) -> datetime:
    return start_of(day + timedelta(days=1), access.policy.agency.time_zone)
