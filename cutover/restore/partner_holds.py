"""After a restore, served holds are reconciled with each partner's own list of them.

A lost bind would let its reference be held and bound again, and be settled as not committed.
"""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from cutover.restore.forms import ListUploadForm
from deliveries.clients.models import Client
from deliveries.hold_api.models import Hold, HoldState, Tombstone
from deliveries.protocol.problems import ProblemError
from deliveries.protocol.schemas import IDENTIFIER, PLACES, CreateHold, validate
from workbench.authority.proofs import Proof
from workbench.database import bulk
from workbench.tables import BadRecord, Column, ColumnKind, parse_money, plain

LIST_SERVED = "restore.list_served"
BATCH_SIZE = 2000
TERMS = ("reference", "payee", "amount", "currency")


class ReportedHold(NamedTuple):
    """This is what a partner says became of one hold."""

    hold: Hold
    noncommit: str  # An intent that was settled as not committed.


class Contradiction(Exception):
    def __init__(self, reported: ReportedHold, reason: str) -> None:
        super().__init__(reason)
        self.reported = reported


class ServedForm(ListUploadForm):
    columns = [
        *(Column(name, required=True) for name in ("id", *TERMS)),
        *(Column(name, ColumnKind.CODE, required=True) for name in ("client", "state")),
        *(Column(name, max_length=255) for name in ("bind_intent", "noncommit_intent")),
    ]

    def reader(self) -> Callable[[dict[str, Any]], ReportedHold]:
        clients = Client.objects.in_bulk(field_name="name")
        seen: dict[UUID, dict[str, Any]] = {}

        def read(row: dict[str, Any]) -> Any:
            reported = _parse_row(row, clients)
            if (first := seen.setdefault(reported.hold.public_id, row)) != row:
                raise ValueError(
                    _("An earlier row has different details for the same reservation.")
                )
            return reported if first is row else None

        return read


def reconcile(reports: Sequence[ReportedHold], *, proof: Proof) -> int:
    """Return how many holds were added or changed. The caller must hold the gate exclusively."""
    proof.require(LIST_SERVED)
    return sum(
        _reconcile_batch(reports[start : start + BATCH_SIZE], proof)
        for start in range(0, len(reports), BATCH_SIZE)
    )


def _reconcile_batch(reports: Sequence[ReportedHold], proof: Proof) -> int:
    now = proof.access.now
    known = Hold.objects.in_bulk([each.hold.public_id for each in reports], field_name="public_id")
    claiming = Hold.objects.filter(
        organization__in={each.hold.organization_id for each in reports},
        reference__in=[each.hold.reference for each in reports],
        state__in=[HoldState.LIVE, HoldState.BOUND],
    )
    claims = {_claim(hold): known.get(hold.public_id, hold) for hold in claiming}
    tombstoned = set(
        Tombstone.objects.filter(hold__in=known.values()).values_list("hold", "intent")
    )
    added, ended, tombstones = [], [], []

    def end(hold: Hold, state: str, intent: str = "") -> None:
        hold.state, hold.bind_intent, hold.ended_at = state, intent, now

    for reported in reports:
        theirs, hold = reported.hold, known.get(reported.hold.public_id)
        if hold is not None:
            _require_same(reported, hold, tombstoned)
        rival = claims.get(_claim(theirs)) if theirs.state == HoldState.BOUND else None
        if rival is not None and rival is not hold:
            if rival.state == HoldState.BOUND:
                raise Contradiction(
                    reported, _("Another reservation with this reference is already confirmed.")
                )
            if rival.state == HoldState.LIVE:
                end(rival, HoldState.EXPIRED)
                ended.append(rival)
        if hold is None:
            hold = theirs
            hold.created_at = hold.expires_at = now
            # Nobody knows when a live one was to end. Its partner can hold the reference anew.
            end(
                hold,
                HoldState.EXPIRED if theirs.state == HoldState.LIVE else theirs.state,
                theirs.bind_intent,
            )
            added.append(hold)
        elif hold.state == HoldState.LIVE and theirs.state != HoldState.LIVE:
            end(hold, theirs.state, theirs.bind_intent)
            ended.append(hold)
        if hold.state == HoldState.BOUND:
            claims[_claim(hold)] = hold
        if reported.noncommit and (hold.pk, reported.noncommit) not in tombstoned:
            tombstones.append(Tombstone(hold=hold, intent=reported.noncommit, at=now))
    bulk.update(ended, "state", "bind_intent", "ended_at")
    bulk.insert(added)
    Tombstone.objects.bulk_create(tombstones)
    for hold in (*ended, *added):
        facts = {"hold_state": hold.state, "bind_intent": hold.bind_intent}
        proof.record(hold, event="restore.hold", after=facts)
    for each in tombstones:
        proof.record(each.hold, event="restore.noncommit", after={"bind_intent": each.intent})
    return len({*ended, *added, *(each.hold for each in tombstones)})


def _require_same(reported: ReportedHold, hold: Hold, tombstoned: set[tuple[int, str]]) -> None:
    """Raise Contradiction unless the report agrees with the hold that is stored."""
    theirs = reported.hold
    if any(getattr(theirs, name) != getattr(hold, name) for name in ("organization_id", *TERMS)):
        raise Contradiction(
            reported,
            _("The reservation with this id has different details, or belongs to another partner."),
        )
    if hold.state == HoldState.BOUND:
        # A partner that never heard its bind answered still has the hold as live.
        agrees = theirs.state == HoldState.LIVE or theirs.bind_intent == hold.bind_intent
        agrees &= reported.noncommit != hold.bind_intent
    else:
        can_bind = hold.state == HoldState.LIVE and (hold.pk, theirs.bind_intent) not in tombstoned
        agrees = can_bind or theirs.state != HoldState.BOUND
    if not agrees:
        raise Contradiction(
            reported, _("The workbench shows that this reservation ended in a different way.")
        )


def _claim(hold: Hold) -> tuple[int, str]:
    return hold.organization_id, hold.reference


def _parse_row(row: dict[str, Any], clients: dict[str, Client]) -> ReportedHold:
    """Return what the row says, or raise BadRecord with a sentence for each of its faults."""
    faults = {}
    if row["client"] not in clients:
        faults["client"] = _("No API client is called %s.") % row["client"]
    intent, noncommit = row["bind_intent"], row["noncommit_intent"]
    if row["state"] not in HoldState.values:
        faults["state"] = _("Its state is not live, bound, expired or released.")
    elif (row["state"] == HoldState.BOUND) != bool(intent) or (intent and intent == noncommit):
        faults["bind_intent"] = _(
            "Fill in bind_intent if the state is bound, and leave it empty otherwise."
        )
    if not all(re.fullmatch(IDENTIFIER, each) for each in (intent, noncommit) if each):
        faults["noncommit_intent"] = _(
            "Its bind_intent or noncommit_intent has a character that is not allowed."
        )
    try:
        public_id = UUID(row["id"])
    except ValueError:
        faults["id"] = _("Its id is not a UUID.")
    try:
        # All of them are required, so a blank one could not be read and has been reported.
        terms = _terms(row) if all(row[name] for name in TERMS) else None
    except ValueError as error:
        faults["amount"] = str(error)
    if faults or not terms:
        raise BadRecord(faults)
    client = clients[row["client"]]
    hold = Hold(
        public_id=public_id,
        organization_id=client.organization_id,
        client_id=client.pk,
        state=row["state"],
        bind_intent=intent,
        **terms.model_dump(include=set(TERMS)),
    )
    return ReportedHold(hold, noncommit)


def _terms(row: dict[str, Any]) -> CreateHold:
    """Return the hold's terms, spelled as in its evidence or as a spreadsheet saves them."""
    currency, amount = plain(row["currency"]).upper(), row["amount"]
    if not re.fullmatch("[A-Z]{3}", currency):
        raise ValueError(_("Its currency is not a code of three letters, such as USD."))
    as_sent = re.fullmatch(r"[0-9]{1,15}(?:\.([0-9]+))?", amount)
    if not as_sent or len(as_sent[1] or "") > PLACES.get(currency, 2):
        amount = str(parse_money(amount, currency))
    if Decimal(amount) <= 0:
        raise ValueError(_("Its amount must be above zero."))
    try:
        return validate(
            CreateHold,
            {name: row[name] for name in TERMS} | {"amount": amount, "currency": currency},
        )
    except ProblemError as refused:
        raise ValueError(str(refused)) from None
