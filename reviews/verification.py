"""How `workbench verify` replays the journal to check each agreement's status and amount."""

from bisect import insort

from reviews.agreements.models import Agreement, Handover, Interval, Review, Terms
from reviews.codes import ReviewKind, Status
from reviews.lifecycle.intake.store import STORED_FIELDS
from reviews.lifecycle.store import STATUS_FIELDS
from workbench.seals.record_checks import (
    Change,
    ChildRows,
    Facts,
    RecordCheck,
    RecordState,
    cents,
    expect,
)

CREATED_WITH = ("programme", "start_date", "payable_from", "per_diem_from", *STATUS_FIELDS)
DUE_FACTS = {f"{kind}_due": kind for kind in ReviewKind.values}


class AgreementCheck(RecordCheck):
    model = Agreement
    columns = (*CREATED_WITH, *STORED_FIELDS, "monthly_amount")
    rows = {
        "terms": ChildRows(Terms, "agreement_id", ("starts_on", "monthly_amount")),
        "statuses": ChildRows(Interval, "agreement_id", ("status", "starts_on", "reason")),
        "handovers": ChildRows(Handover, "agreement_id", ("former_id", "first_month")),
        "open_reviews": ChildRows(
            Review, "agreement_id", ("kind", "due_on"), "kind, due_on", "state = 'open'"
        ),
    }
    also_from = ("review",)
    ignores = ("review.draft", "review.submit", "review.return", "agreement.assign")

    def replay(self, state: RecordState, change: Change) -> None:
        action, before, after = change[:3]
        stored = after.get("stored", {})
        if "payable_from" in after and not state:
            _replay_creation(state, after, stored)
        elif not state:
            return
        elif "status" in after:
            for name in STATUS_FIELDS:
                expect(state, name, before[name])
            _replay_status(state, after)
        elif action in ("agreement.amend", "agreement.correct_terms"):
            expect(state, "monthly_amount", cents(before["monthly_amount"]))
            since, amount = after["effective_on"], cents(after["monthly_amount"])
            state.update(terms_since=since, monthly_amount=amount)
            terms = stored.get("terms", [(since, amount)])
            state["terms"] += [(day, cents(each)) for day, each in terms]
        elif action == "agreement.record_per_diem":
            expect(state, "per_diem_from", before["per_diem_from"])
            state["per_diem_from"] = after["per_diem_from"]
        elif action in ("agreement.change_caregiver", "agreement.merge_caregiver"):
            state["handovers"].append((state["caregiver_id"], after["first_month"]))
            state["caregiver_id"] = stored["caregiver_id"]
        elif action == "agreement.reviewed":
            state["is_reviewed"] = True
        _replay_reviews(state["open_reviews"], action, after, stored)


def _replay_creation(state: RecordState, after: Facts, stored: Facts) -> None:
    amount = cents(after["monthly_amount"])
    state.update(
        {name: after[name] for name in CREATED_WITH},
        monthly_amount=amount,
        terms=[(stored["terms_since"], amount)],
        statuses=[(Status.ACTIVE, after["start_date"], "")] if stored["was_active"] else [],
        handovers=[],
        open_reviews=[],
    )
    _replay_status(state, after)
    state.update({name: stored[name] for name in STORED_FIELDS})


def _replay_status(state: RecordState, after: Facts) -> None:
    interval = tuple([after[name] for name in STATUS_FIELDS])
    state.update(zip(STATUS_FIELDS, interval, strict=True), is_reviewed=False)
    state["statuses"].append(interval)


def _replay_reviews(
    reviews: list[tuple[str, ...]], action: str, after: Facts, stored: Facts
) -> None:
    if action == "review.supersede":
        reviews.remove((after["kind"], after["due_on"]))
    if "closes" in stored:
        reviews.remove(tuple(stored["closes"]))
    if "opens" in stored:
        insort(reviews, tuple(stored["opens"]))
    for name in DUE_FACTS.keys() & after.keys():
        insort(reviews, (DUE_FACTS[name], after[name]))
