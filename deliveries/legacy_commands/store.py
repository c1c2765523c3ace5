"""Write legacy commands, and the blocks and payments that follow from them."""

import json
from collections.abc import Collection, Sequence
from datetime import date

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from deliveries.legacy_commands import rules
from deliveries.legacy_commands.models import (
    AGREE,
    ORIGIN_PREFIX,
    PROVEN,
    RECORDED_BY,
    Classification,
    LegacyClass,
    OlderCommand,
)
from deliveries.legacy_commands.queries import case_ids_by_reference
from deliveries.legacy_commands.receipts import LegacyReceipt
from deliveries.payer.codes import CommandState
from deliveries.payer.config import configured_payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Block, Command
from deliveries.protocol.wire import KEY_HEADER, Operation
from workbench.authority.hints import Hint
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.database import bulk
from workbench.tables.identifiers import IdentifierKey

# These describe one connection, and are no part of the command.
TRANSPORT_HEADERS = {"host", "content-length", "connection", "transfer-encoding", "accept-encoding"}


def add(commands: Sequence[OlderCommand], *, proof: Proof) -> None:
    proof.require("import.commands")
    OlderCommand.objects.bulk_create(commands, batch_size=1000)
    _block(commands)
    _stop_resends_in_same_month(commands, proof)
    for command in commands:
        proof.record(command, event="older.import", after={"older_class": command.finding})


def match_new_cases(new_cases: Collection[int], *, proof: Proof) -> None:
    """Block the months of agreements that arrive after their legacy commands did."""
    proof.require("import.agreements", "agreement.create", on=proof.subject)
    new_keys = Case.objects.filter(pk__in=new_cases).values(name=IdentifierKey("reference"))
    waiting = OlderCommand.objects.alias(name=IdentifierKey("agreement")).filter(
        name__in=new_keys, case=None, month__isnull=False
    )
    if commands := list(waiting.order_by("pk").select_for_update(no_key=True)):
        cases = case_ids_by_reference({command.agreement for command in commands})
        for command in commands:
            command.case_id = cases[command.agreement]
            proof.record(command, event="older.match")
        bulk.update(commands, "case")
        _block(commands)


def link(command: OlderCommand, case: Case, month: date, *, reason: str, proof: Proof) -> None:
    """Say which agreement and month a command was for, and block only that month."""
    proof.require("older.link", on=command)
    effects = proof.transaction.prove(code="older.apply")
    _stop_sending(command)
    _unblock(command)
    before = {"month": command.month}
    if not command.is_linked:
        command.recorded_month = command.month
    command.case, command.month, command.is_linked = case, month, True
    command.save(update_fields=["case", "month", "recorded_month", "is_linked"])
    _stop_resends_in_same_month([command], effects)
    _block([command])
    # Release staff read this history, so the case is stored in it but not shown.
    after = {"month": month, "stored": {"case_id": case.pk}}
    proof.record(command, before=before, after=after, reason=reason)


def classify(classification: Classification, *, proof: Proof) -> None:
    """Save a classification, and update the command's block and its counted payment to match."""
    command, finding = classification.command, LegacyClass(classification.finding)
    is_agreed = finding in PROVEN and classification.meaning
    proof.require(AGREE if is_agreed else RECORDED_BY[finding], on=command)
    _stop_sending(command)
    classification.by, classification.at = proof.access.person, proof.access.now

    effects = proof.transaction.prove(code="older.apply")
    if finding == LegacyClass.SUCCESS:
        _count(classification, effects)
    elif finding == LegacyClass.NOT_DONE and command.is_counted:
        _uncount(command, effects)
    classification.save()
    before = {"older_class": command.finding}
    after = {"older_class": finding.value}
    if classification.meaning:
        after["older_meaning"] = classification.meaning
    command.finding = finding
    command.client = classification.client or command.client
    command.is_in_doubt &= finding not in PROVEN
    command.save(update_fields=["finding", "client", "is_counted", "is_in_doubt"])
    if finding != LegacyClass.NOT_DONE:
        _stop_resends_in_same_month([command], effects)
    if command.blocks:
        _block([command])
    elif command.case_id:
        _unblock(command)
    proof.record(command, before=before, after=after, reason=classification.evidence)


def send_again(command: OlderCommand, *, proof: Proof) -> None:
    """Have the worker send a reconciled command again, exactly as it was recorded.

    It goes during the pause in which it is authorized, and during no later one.
    """
    proof.require("older.send_again", on=command)
    headers = {
        name: text for name, text in command.headers if name.lower() not in TRANSPORT_HEADERS
    }
    if KEY_HEADER.lower() not in map(str.lower, headers):
        headers[KEY_HEADER] = command.idempotency_key
    recovery = command.history[0]
    with translation.override(settings.LANGUAGE_CODE):  # It is stored, for every reader.
        verdict = f"{LegacyClass.RECOVERY.label}: {recovery.by.name}"
    _stop_sending(command)  # One that a pause has held up.
    payer, client = configured_payer(), recovery.payer_client
    if payer is None or client not in payer.private_keys:
        raise Conflict(_("No payer is set up with a client called %s.") % client)
    Command.objects.create(
        origin=command.origin,
        payer=payer.audience,
        client=client,
        key=command.idempotency_key,
        path=command.path or Operation.CREATE.path(),
        headers=json.dumps(headers),
        body=command.body,
        record_version=command.record_version,
        actor=proof.access.person.name,
        verdict=verdict,
        saved_at=proof.access.now,
        named_in=proof.access.gate.epoch,
    )
    proof.transaction.journal.hints.add(Hint("admission"))
    command.save(update_fields=["revision"])  # A form opened earlier has not seen this.
    proof.record(command)


def _count(classification: Classification, proof: Proof) -> None:
    """Count a proven payment in its month once, however many legacy commands record it."""
    command, amount = classification.command, classification.amount
    if command.is_counted or not (command.case and command.month and amount):
        return
    command.is_counted = True
    if not rules.is_already_counted(classification, command.month, amount):
        classification.was_paid_already = rules.month_has_gone_out(command)
        receipt = LegacyReceipt(classification.receipt)
        proof.require_within("older.apply", case=command.case)
        payment_hooks().count_as_paid(
            command.case,
            command.month,
            amount=amount,
            payee=receipt.field("payee"),
            payee_id=receipt.field("payee id"),
            origin=command.origin,
            proof=proof,
        )


def _uncount(command: OlderCommand, proof: Proof) -> None:
    """Take back a payment that was counted on a receipt which turned out to prove none."""
    command.is_counted = False
    success = command.last(LegacyClass.SUCCESS)
    if not (success and command.case and command.month):
        return
    proof.require_within("older.apply", case=command.case)
    hooks = payment_hooks()
    if hooks.count_as_unpaid(command.case, command.month, origin=command.origin, proof=proof):
        # Another record of this same payment was never counted itself, so it is asked about anew.
        duplicates = [other for other, same in rules.counted_in_its_month(success).items() if same]
        for duplicate in duplicates:
            duplicate.is_counted = False
            proof.record(duplicate, event="older.uncount")
        bulk.update(duplicates, "is_counted")
        _block(duplicates)


def _stop_resends_in_same_month(commands: Sequence[OlderCommand], proof: Proof) -> None:
    """Stop sending other commands for these commands' months, which these may have paid."""
    ids = {command.pk for command in commands}
    unfinished = Command.objects.exclude(state=CommandState.DONE)
    origins = unfinished.filter(origin__startswith=ORIGIN_PREFIX).values_list("origin", flat=True)
    waiting = [origin.removeprefix(ORIGIN_PREFIX) for origin in origins]
    for other in OlderCommand.objects.filter(pk__in=waiting):
        if ids.intersection(other.others_in_its_month().values_list("pk", flat=True)):
            _stop_sending(other)
            proof.record(other, event="older.stop")


def _block(commands: Sequence[OlderCommand]) -> None:
    """Keep anything in these commands' months from being released, fenced or repaired."""
    blocks = [
        Block(case_id=c.case_id, month=c.month, origin=c.origin, url=c.get_absolute_url())
        for c in commands
        if c.blocks and c.case_id and c.month
    ]
    Block.objects.bulk_create(blocks, ignore_conflicts=True, batch_size=2000)


def _unblock(command: OlderCommand) -> None:
    blocks = Block.objects.filter(origin=command.origin)
    months = set(blocks.values_list("case", "month"))
    blocks.delete()
    payment_hooks().unblocked(months)


def _stop_sending(command: OlderCommand) -> None:
    resends = command.unanswered_resends()
    resends.filter(state=CommandState.WAITING).update(state=CommandState.DONE)
    if resends.exists():
        raise Conflict(_("It is being sent right now. Try again in a moment."))
