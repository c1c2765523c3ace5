"""The journal's filters, each put in a form that an index serves on any page."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Max, Min, Q, QuerySet
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, Person
from workbench.authority.refusals import Invalid
from workbench.authority.roles import CASE_READERS, Role
from workbench.database.search import matching
from workbench.journal.models import ADMINISTERED, Entry
from workbench.journal.queries import about
from workbench.tables.identifiers import clean_identifier
from workbench.ui.filters import Inputs
from workbench.ui.history.queries import visible_entries
from workbench.ui.paging import Split

# Each match costs an index scan of its own.
MOST_MATCHES = 25


@dataclass(frozen=True)
class Selection:
    entries: QuerySet[Entry]
    split: Split | None
    subject: Q | None


def select(access: AccessContext, inputs: Inputs, offices: list[int] | None) -> Selection:
    """Return the entries that the typed filters match. The caller narrows them to `offices`."""
    cases = inputs.read("q", _("Case reference or name"), partial(_cases, access), type="search")
    people = inputs.read("person", _("Person"), _people)
    run = inputs.read("run", _("Run"), str)
    subject = inputs.read("subject", _("Record"), _subject, type="hidden")
    tests = [inputs.period(access, "at"), subject or Q(), _of_run(run) if run else Q()]
    tests += [Q(case__in=cases)] if cases is not None else []
    tests += [Q(actor__in=people)] if people is not None else []

    # One record's history is short, and follows it from office to office.
    if subject or cases is not None:
        split = _split("case", Case, cases)
    else:
        happened_here, theirs = _in_their_offices(access)
        tests.append(happened_here)
        split = _split("actor", Person, people) or _split("office", Office, offices or theirs)
    return Selection(visible_entries(access).filter(*tests), split, subject)


def _in_their_offices(access: AccessContext) -> tuple[Q, list[int] | None]:
    """Return the filter for their offices' entries, and those offices if nothing else matches."""
    if access.covers(None, Role.AUDITOR) or not access.holds(*CASE_READERS):
        return Q(), None
    here = access.within("office", *CASE_READERS)
    if access.covers(None, Role.ADMINISTRATOR):
        return here and here | Q(subject_type__in=ADMINISTERED), None
    if not here:
        return Q(office__isnull=False), None
    return here, sorted({pk for g in access.grants if g.role in CASE_READERS for pk in g.offices})


def _of_run(run: str) -> Q:
    """Return the filter for one run, with its time range so that the other indexes serve."""
    span = Entry.objects.filter(run=run).aggregate(first=Min("at"), last=Max("at"))
    return Q(run=run, at__range=(span["first"], span["last"])) if span["first"] else Q(pk__in=[])


def _split(lookup: str, model: Any, ids: list[int] | None) -> Split | None:
    if not ids or len(ids) == 1:
        return None
    return Split(lookup, model.objects.filter(pk__in=ids))


def _cases(access: AccessContext, typed: str) -> list[int]:
    return _named(Case.visible_to(access), Case.has_reference(typed), typed)


def _people(typed: str) -> list[int]:
    """Search all staff. No name is shown but those in entries that the reader may see."""
    return _named(Person.objects.all(), Q(username=clean_identifier(typed).lower()), typed)


def _named(records: QuerySet[Any], exactly: Q, typed: str) -> list[int]:
    ids = records.values_list("pk", flat=True)
    if exact := list(ids.filter(exactly)):
        return exact
    found = list(ids.filter(matching(records.model, typed, ["search"]))[: MOST_MATCHES + 1])
    if len(found) > MOST_MATCHES:
        raise Invalid(_("More than %d match. Type more of it.") % MOST_MATCHES)
    return found


def _subject(typed: str) -> Q:
    if not (parts := re.fullmatch(r"([a-z]+):([0-9]{1,18})", typed)):
        raise Invalid(_("Give its type and id, such as delivery:12."))
    return about(parts[1], int(parts[2]))
