"""One agreement's past, which ends in exactly what its import left in the tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import count, takewhile
from random import Random
from typing import Any, NamedTuple

import orjson
from django.db.models import Max

from benchmarks.history.staff import Draft, Member, Staff
from reviews.agreements.models import Review
from reviews.casework.models import Findings
from reviews.codes import ReviewKind, ReviewOutcome, ReviewStage, ReviewState, Status
from reviews.lifecycle.store import STATUS_FIELDS
from workbench.authority.entries import as_text
from workbench.authority.roles import Role
from workbench.journal.models import REFUSED

NOTES = [
    "Home visit made. School enrolment is confirmed.",
    "The annual statement is signed. Nothing has changed.",
    "Met the caregiver and the child. All is in order.",
    "Spoke to the caregiver and the school. The placement is settled.",
]
REASSIGNED = [
    "Balancing the team's caseloads.",
    "Their caseworker is on leave.",
    "They have moved.",
]
STOPPED_BY = {Status.SUSPENDED: "agreement.suspend", Status.TERMINATED: "agreement.terminate"}
DUES = [f"{kind}_due" for kind in ReviewKind.values]

# A life yields each day that it waits for, and acts when that day has come.
Waits = Iterator[date]


class Imported(NamedTuple):
    """The two entries that the import wrote for an agreement."""

    start: date
    case: int
    office: int
    recipient: int
    detail: str
    recipient_detail: str


@dataclass
class Day:
    """What the lives add to on the day that is being written."""

    staff: Staff
    random: Random
    last: date
    now: datetime = field(init=False)
    run: str = ""
    drafts: list[Draft] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    findings: list[Findings] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.review_ids, self.findings_ids = (
            count((model.objects.aggregate(last=Max("pk"))["last"] or 0) + 1)
            for model in (Review, Findings)
        )


class Life:
    __slots__ = ("case", "day", "office", "owner", "reference")

    def __init__(self, day: Day, case: int, office: int) -> None:
        self.day, self.case, self.office = day, case, office

    def live(self, imported: Imported) -> Waits:
        random, start = self.day.random, imported.start
        opening, caregiver = orjson.loads(imported.detail), orjson.loads(imported.recipient_detail)
        after, self.reference = opening["after"], opening["subject"]
        last_owner = self.owner = self.day.staff.by_id[opening["owner_id"]]
        stop = None
        if after["stored"]["was_active"]:
            stop = {name: after[name] for name in STATUS_FIELDS}
            after.update(_active_from(start))
            after["stored"]["was_active"] = False
        dues = {name: after.pop(name) for name in DUES if name in after}
        years = self._anniversaries(start, stop, dues)
        handed_over = random.choice(years) if years and random.random() < 0.6 else None
        if handed_over:
            self.owner = self.day.staff.pick(self.office, Role.CASEWORKER)
        after.update({"renewal_due": years[0]} if years else dues)
        self._arrive(imported.recipient, opening, caregiver)
        del imported, opening, caregiver, after  # Half a million lives are waiting at once.

        # The last renewal of one that has ended was closed by its ending.
        unfinished = years.pop() if years and not dues else None
        for due in years:
            if due == handed_over:
                yield _working_day(due - timedelta(days=random.randint(40, 300)))
                self._assign(last_owner)
            later = [*years, unfinished][years.index(due) + 1]
            yield from self._renew(due, {"renewal_due": later} if later else dues)
        if stop:
            yield date.fromisoformat(stop["status_since"])
            self._assign(last_owner)
            self._stop(start, stop, unfinished)

    def _anniversaries(
        self, start: date, stop: dict[str, str] | None, dues: dict[str, str]
    ) -> list[date]:
        """When its past renewals were due."""
        if dues:
            until = date.fromisoformat(dues["renewal_due"]) - timedelta(days=30)
        elif stop:
            until = date.fromisoformat(stop["status_since"]) + timedelta(days=366)
        else:
            return []
        days = (date(year, start.month, min(start.day, 28)) for year in count(start.year + 1))
        return list(takewhile(until.__gt__, days))

    def _arrive(self, recipient: int, opening: dict[str, Any], caregiver: dict[str, Any]) -> None:
        owned, run = self._owned(), self.day.run
        added, imported = as_text(caregiver | owned), as_text(opening | owned)
        self.day.drafts += [
            ("recipient.add", "recipient", recipient, None, self.office, None, run, added),
            (
                "agreement.import",
                "agreement",
                self.case,
                self.case,
                self.office,
                None,
                run,
                imported,
            ),
        ]

    def _assign(self, owner: Member) -> None:
        if owner != self.owner:
            before, after = {"owner": self.owner.name}, {"owner": owner.name}
            self.owner, reason = owner, self.day.random.choice(REASSIGNED)
            facts = {"before": before, "after": after, "reason": reason}
            self._record(self._supervisor(), "agreement.assign", facts)

    def _renew(self, due: date, opens: dict[str, Any]) -> Waits:
        day, random, pk = self.day, self.day.random, next(self.day.review_ids)
        # About one in six is late, and a few approvals take a fortnight.
        visited = min(_working_day(due + timedelta(days=random.randint(-25, 5))), day.last)
        for days_before in range(3 * random.randint(0, 2), 0, -3):
            yield _working_day(visited - timedelta(days=days_before))
            self._record(self.owner, "review.draft", {"proof": "review.submit"}, review=pk)
        yield visited
        findings = self._submit(pk, visited)
        waited = timedelta(days=min(int(random.expovariate(1 / 3)), 20))
        yield _working_day(visited + waited)
        self._approve(findings, due, opens)

    def _submit(self, review: int, visited: date) -> Findings:
        findings = Findings(
            id=next(self.day.findings_ids),
            review_id=review,
            submitted_by_id=self.owner.pk,
            submitted_at=self.day.now,
            completed_on=visited,
            outcome=ReviewOutcome.CONTINUED,
            note=self.day.random.choice(NOTES),
            evidence_reference=f"Case file {self.reference}/{visited.year}",
        )
        self.day.findings.append(findings)
        after = _outcome(findings) | {"evidence": findings.evidence_reference}
        self._record(self.owner, "review.submit", {"after": after, "reason": findings.note}, review)
        return findings

    def _approve(self, findings: Findings, due: date, opens: dict[str, Any]) -> None:
        approver, pk = self._supervisor(), findings.review_id
        if self.day.random.random() < 0.04:
            after = {"attempted": "review.approve", "refusal": "stale"}
            self._record(approver, REFUSED, {"after": after}, pk)
        after = _outcome(findings) | opens | {"stored": {"closes": (ReviewKind.RENEWAL, due)}}
        self._record(approver, "review.approve", {"after": after}, pk)
        self._add_review(
            pk,
            due,
            state=ReviewState.COMPLETED,
            stage=ReviewStage.SUBMITTED,
            stage_at=findings.submitted_at,
            findings_id=findings.pk,
            completed_by_id=approver.pk,
            **_outcome(findings),
        )

    def _stop(self, start: date, stop: dict[str, str], unfinished: date | None) -> None:
        supervisor, code = self._supervisor(), STOPPED_BY[Status(stop["status"])]
        self._record(supervisor, code, {"before": _active_from(start), "after": stop})
        if unfinished:
            pk, after = (
                next(self.day.review_ids),
                {"kind": ReviewKind.RENEWAL, "due_on": unfinished},
            )
            self._record(supervisor, "review.supersede", {"after": after, "proof": code}, pk)
            on = stop["status_since"]
            self._add_review(pk, unfinished, state=ReviewState.SUPERSEDED, superseded_on=on)

    def _add_review(self, pk: int, due: date, **columns: object) -> None:
        self.day.reviews.append(
            Review(
                id=pk,
                agreement_id=self.case,
                kind=ReviewKind.RENEWAL,
                due_on=due,
                **columns,
            )
        )

    def _record(self, by: Member, code: str, facts: dict[str, Any], review: int = 0) -> None:
        subject = f"Renewal of {self.reference}" if review else self.reference
        detail = as_text(
            {"subject": subject, "proof": code, **facts, **by.signature, **self._owned()}
        )
        kind = "review" if review else "agreement"
        self.day.drafts.append(
            (code, kind, review or self.case, self.case, self.office, by.pk, "", detail)
        )

    def _owned(self) -> dict[str, Any]:
        return {"owner": self.owner.name, "owner_id": self.owner.pk}

    def _supervisor(self) -> Member:
        return self.day.staff.pick(self.office, Role.SUPERVISOR)


def _active_from(start: date) -> dict[str, Any]:
    return dict(zip(STATUS_FIELDS, (Status.ACTIVE, start, ""), strict=True))


def _outcome(findings: Findings) -> dict[str, Any]:
    return {"outcome": findings.outcome, "completed_on": findings.completed_on}


def _working_day(day: date) -> date:
    """A weekend's work is done on the Friday."""
    return day - timedelta(days=max(0, day.weekday() - 4))
