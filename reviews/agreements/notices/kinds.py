"""The kinds of decision notice, and the check that one is still true just before it is sent.

A notice announces one thing, such as a status or an amount, and mentions others. A later notice
about the same thing overtakes it, and it is never sent. If only something that it mentions has
changed, the family still needs it, so it is marked out of date and written again.

A notice stores no facts besides its text, so it is judged by that text and by the notices that
follow it in the ledger.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils.translation import gettext_lazy as _

from deliveries import kinds
from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger.models import Delivery
from deliveries.notices import Fact, Notice, misstates
from reviews.agreements.models import Agreement, Review, Terms
from reviews.agreements.notices import wording
from reviews.codes import LIVE, NOT_ENDED, ReviewKind, ReviewState, Status
from workbench.authority.access import AccessContext
from workbench.authority.contact import Contact
from workbench.authority.policy import Policy, load

START_KINDS = {"activated", "reinstated"}
STOP_KINDS = {"suspended", "terminated", "expired", "declined"}
STATUS_KINDS = START_KINDS | STOP_KINDS
AMOUNT_KINDS = {"amended", "continued_with_changes", "changed_while_suspended"}
REVIEW_KINDS = {"continued", "still_suspended"}
PER_DIEM_KINDS = {"per_diem", "per_diem_removed"}
# A correction's own notice states both the status and the amount, so it overtakes all of these.
CORRECTABLE = {*STATUS_KINDS, *AMOUNT_KINDS, *REVIEW_KINDS, "corrected"}
OVERTAKEN_BY = {
    **{kind: group for group in (STATUS_KINDS, AMOUNT_KINDS, PER_DIEM_KINDS) for kind in group},
    **{kind: {kind} for kind in ("transferred", "caregiver_begins", "caregiver_ends")},
}
SAYS_PAYMENTS_GO_ON = {*START_KINDS, "continued", "continued_with_changes"}
REQUIRED_STATUSES: dict[str, Sequence[str]] = {
    **dict.fromkeys(SAYS_PAYMENTS_GO_ON, (Status.ACTIVE,)),
    **dict.fromkeys(("still_suspended", "changed_while_suspended"), (Status.SUSPENDED,)),
    **dict.fromkeys(("transferred", "caregiver_begins"), NOT_ENDED),
    **{status: [status] for status in STOP_KINDS},
}


def find_obstacles(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return an obstacle, by id, for each notice that must not be sent as it is worded."""
    agreements = _load_agreements(rows)
    ledger: dict[int, dict[int, Any]] = defaultdict(dict)
    decisions = Delivery.objects.filter(case__in=agreements, kind__in={*CORRECTABLE, *OVERTAKEN_BY})
    # These come from the legacy sender, and not from a decision made here.
    decisions = decisions.exclude(state=DeliveryState.LEGACY_UNKNOWN)
    columns = ("pk", "case", "predecessor", "kind", "recipient", "authorized_as")
    for each in decisions.values_list(*columns, named=True):
        ledger[each.case][each.pk] = each
    obstacles = {}
    for row in rows:
        agreement, renewal_due = agreements[row.case_id or 0]
        later = _later_kinds(row, ledger[agreement.pk])
        if why := _obstacle(row, agreement, renewal_due, later, access):
            obstacles[row.pk] = why
    return obstacles


def reword(rows: Sequence[Delivery], access: AccessContext) -> dict[int, Notice]:
    """Return each out-of-date notice, by id, written again from its agreement's current state."""
    agreements, policy = _load_agreements(rows, "caregiver", wording.OFFICES_ABOVE), access.policy
    amounts = defaultdict(list)
    for terms in Terms.objects.filter(agreement__in=agreements).order_by("pk"):
        amounts[terms.agreement_id].append(terms.monthly_amount)
    reviews = Review.objects.filter(agreement__in=agreements, state=ReviewState.COMPLETED)
    days = reviews.order_by("completed_on").values_list("agreement", "completed_on")
    completed = {agreement: day for agreement, day in days if day}
    reworded = {}
    for row in rows:
        agreement, renewal_due = agreements[row.case_id or 0]
        kind, facts = row.kind, wording.current_facts(agreement, policy)
        if renewal_due:
            facts["renewal_due"] = renewal_due
        if kind in AMOUNT_KINDS:
            # An amendment's notice says nothing of the status or of the next renewal.
            kind, facts["effective_on"] = "amended", agreement.terms_since
            facts["previous_amount"] = amounts[agreement.pk][-2]
        elif kind in REVIEW_KINDS:
            facts["effective_on"] = facts["completed_on"] = completed[agreement.pk]
        elif kind == "per_diem" and agreement.per_diem_from:
            facts["effective_on"] = agreement.per_diem_from
        reworded[row.pk] = wording.notice_about(agreement, kind, policy, **facts)
    return reworded


def _load_agreements(
    rows: Sequence[Delivery], *related: str
) -> dict[int, tuple[Agreement, date | None]]:
    """Return the notices' agreements by id, each with the due date of its open renewal."""
    renewal = Review.objects.filter(
        agreement=OuterRef("pk"), kind=ReviewKind.RENEWAL, state=ReviewState.OPEN
    )
    found = Agreement.objects.filter(pk__in={row.case_id for row in rows})
    found = found.select_related("case__office", *related)
    dated = found.annotate(renewal_due=Subquery(renewal.values("due_on")))
    return {agreement.pk: (agreement, agreement.renewal_due) for agreement in dated}


def _later_kinds(row: Delivery, ledger: dict[int, Any]) -> set[str]:
    """Return the kinds of notice that later decisions than this notice's have produced."""
    first = ledger[row.pk]
    while first.predecessor:
        first = ledger[first.predecessor]
    return {
        each.kind
        for each in ledger.values()
        if each.pk > first.pk and not each.predecessor
        # Other actions merely repeat a per diem notice. Each former caregiver has their own notice.
        if each.kind != "per_diem" or each.authorized_as == "agreement.record_per_diem"
        if each.kind != "caregiver_ends" or each.recipient == row.recipient_id
    }


def _obstacle(
    row: Delivery,
    agreement: Agreement,
    renewal_due: date | None,
    later: set[str],
    access: AccessContext,
) -> str:
    kind = row.kind
    if (row.recipient_id == agreement.caregiver_id) == (kind == "caregiver_ends"):
        return Obstacle.MOOT
    if kind in CORRECTABLE and "corrected" in later:
        return Obstacle.CORRECTED
    if _is_overtaken(kind, agreement, later):
        return Obstacle.OVERTAKEN
    if not _matches_status(kind, agreement, later, access.today):
        return Obstacle.OUTDATED if kind in AMOUNT_KINDS else Obstacle.OVERTAKEN
    if kind in CORRECTABLE - STOP_KINDS and _has_old_details(row, agreement, renewal_due, access):
        # A notice that a review changed nothing is redundant after a later decision's notice.
        is_redundant = kind in REVIEW_KINDS and later & CORRECTABLE
        return Obstacle.OVERTAKEN if is_redundant else Obstacle.OUTDATED
    # After a transfer, it may send the family to the wrong office.
    has_moved = "transferred" in later and kind in CORRECTABLE | PER_DIEM_KINDS
    if has_moved and _misstates(row, {"office": agreement.case.office.name}, access.policy):
        return Obstacle.OUTDATED
    return ""


def _is_overtaken(kind: str, agreement: Agreement, later: set[str]) -> bool:
    if kind == "corrected":
        return bool(later & STATUS_KINDS and later & (AMOUNT_KINDS | START_KINDS))
    was_never_paid = (
        agreement.status not in LIVE and agreement.status_since <= agreement.terms_since
    )
    if kind in AMOUNT_KINDS and was_never_paid:
        return True
    return not later.isdisjoint(OVERTAKEN_BY.get(kind, ()))


def _matches_status(kind: str, agreement: Agreement, later: set[str], today: date) -> bool:
    """Return whether what this kind of notice says of the status and payments is still true."""
    has_per_diem = agreement.per_diem_from is not None and agreement.per_diem_from <= today
    if kind in SAYS_PAYMENTS_GO_ON and has_per_diem and "per_diem" in later:
        return False
    return kind not in REQUIRED_STATUSES or agreement.status in REQUIRED_STATUSES[kind]


def _has_old_details(
    row: Delivery, agreement: Agreement, renewal_due: date | None, access: AccessContext
) -> bool:
    policy = access.policy
    facts: dict[str, Fact] = {"monthly_amount": agreement.monthly_amount}
    if row.kind == "corrected":
        # A policy that names the statuses differently does not make the notice untrue.
        if row.policy_id != policy.version:
            policy = load(row.policy_id, row.policy.digest)
        facts = wording.current_facts(agreement, policy)
    elif renewal_due:
        facts["renewal_due"] = facts["next_renewal"] = renewal_due
        if renewal_due < access.today:
            facts["next_renewal"] = wording.next_renewal_sentence(renewal_due, policy, access.today)
    return _misstates(row, facts, policy)


def _misstates(row: Delivery, facts: dict[str, Fact], policy: Policy) -> bool:
    return misstates(f"{row.subject}\n{row.body}", row.kind, row.language, facts, policy)


ABOUT = ("greeting", "reference", "subject", "programme", "office", "contact", *Contact._fields)
DECISION = (*ABOUT, "effective_on")
STOPPING = (*DECISION, "reason", "why")
WITH_AMOUNT = (*DECISION, "monthly_amount", "renewal_due", "next_renewal")
CONTINUING = (*WITH_AMOUNT, "completed_on")
CHANGING = (*CONTINUING, "previous_amount")
CORRECTING = (*DECISION, "status", "monthly_amount", "amount_from", "replaced_amount", "sympathy")

# Their default wording is in notices.toml.
declare = partial(kinds.declare, recheck=find_obstacles, reword=reword)

kinds.WORDING_FILES.append(Path(__file__).with_name("notices.toml"))
declare("continued", _("Continued"), *CONTINUING)
declare("continued_with_changes", _("Renewed with changes"), *CHANGING)
declare("still_suspended", _("Reviewed, still suspended"), *CONTINUING)
declare("changed_while_suspended", _("Renewed with changes, still suspended"), *CHANGING)
declare("suspended", _("Suspension"), *STOPPING)
declare("terminated", _("Agreement ended"), *STOPPING, "sympathy")
declare("expired", _("Agreement expired"), *STOPPING)
declare("declined", _("Application declined"), *STOPPING)
declare("activated", _("Agreement started"), *WITH_AMOUNT)
declare("reinstated", _("Reinstatement"), *WITH_AMOUNT)
declare("amended", _("Amount changed"), *DECISION, "monthly_amount", "previous_amount")
declare("corrected", _("Correction"), *CORRECTING)
declare("per_diem", _("Per diem recorded"), *DECISION)
declare("per_diem_removed", _("Per diem removed"), *ABOUT)
declare("caregiver_begins", _("To the new caregiver"), *DECISION)
declare("caregiver_ends", _("To the former caregiver"), *DECISION)
declare("transferred", _("Transfer"), *ABOUT)
