from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from deliveries.codes import DeliveryState
from deliveries.recipients import shared_addresses
from deliveries.recipients.models import Recipient
from workbench.authority.access import AccessContext
from workbench.authority.models import OfficeGrant
from workbench.authority.roles import CASE_OWNERS
from workbench.journal.models import Entry
from workbench.lazy import StrOrPromise

REAL_ADDRESS = _("A real recipient has the same address.")


def possible_owners(access: AccessContext, recipient: Recipient) -> dict[int, dict[str, Any]]:
    """Return, by id, who could work on one of the recipient's visible cases, and its office."""
    found: dict[int, dict[str, Any]] = {}
    cases = recipient.cases_for(access).select_related("office")
    # The present office comes first, so that it changes only if it must.
    for case in sorted(cases, key=lambda case: case.office_id != recipient.office_id):
        people = OfficeGrant.objects.over(case.office, *CASE_OWNERS).holders()
        if case.restricted:
            people = people.filter(pk__in=case.grants.values("user"))
        for person in people:
            found.setdefault(person.pk, {"owner": person, "office": case.office})
    return dict(sorted(found.items(), key=lambda each: each[1]["owner"].name))


def why_real(recipient: Recipient) -> StrOrPromise:
    """Return what shows that this is a real family and not a test recipient, or a blank."""
    if shared_addresses.shares_with_real(recipient):
        return REAL_ADDRESS
    written_to = recipient.deliveries.exclude(
        state__in=[DeliveryState.PREPARED, DeliveryState.CANCELLED]
    )
    if unmarked := _history(recipient).filter(action="recipient.unmark_test").last():
        written_to = written_to.filter(prepared_at__gte=unmarked.at)
    if written_to.exists():
        return _("Notices have been sent to them as a real recipient.")
    if recipient.ties.filter(case__agreement__payments__state="disbursed").exists():
        return _("Payments have been made under their agreement.")
    return ""


def death_changes(recipient: Recipient) -> list[Entry]:
    """Return the journal entries that recorded their death or took it back, oldest first."""
    return [entry for entry in _history(recipient) if "death" in entry.facts.get("after", ())]


def _history(recipient: Recipient) -> QuerySet[Entry]:
    return Entry.objects.filter(subject_type="recipient", subject_id=recipient.pk).order_by("pk")
