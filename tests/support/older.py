"""Commands as an older system recorded them."""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import uuid4

from deliveries.clients.authentication import audience
from deliveries.legacy_commands.importing import import_commands
from deliveries.legacy_commands.models import OlderCommand
from tests.support import cast, make, payments
from workbench.demo.acting import act

EVIDENCE = {"evidence": "The payer's letter, filed under cutover."}


def record(of="NOBODY-1", **fields):
    reference = f"{of}/{payments.month():%Y-%m}"
    return {
        "direction": "sent",
        "key": str(uuid4()),
        "caller": "old-batch",
        "reference": reference,
        "body": {"reference": reference, "payee": "P-0", "amount": "600.00", "currency": "USD"},
        "actor": "scheduler",
        "time": "2026-03-31T14:05:00-04:00",
        **fields,
    }


def receipt(amount="600.00", **facts):
    return {"status": 201, "body": {"id": "old-7", "amount": amount, "state": "paid", **facts}}


def imported(of=None, **fields):
    with NamedTemporaryFile("w") as file:
        print(json.dumps(record(of or make.agreement(), **fields)), file=file, flush=True)
        import_commands(Path(file.name))
    return OlderCommand.objects.latest("pk")


def confirmation(command):
    """What the other end says, when it agrees with the record."""
    return {
        "key": command.idempotency_key,
        "body": command.body,
        "actor": command.actor,
        "payer": audience(),
        "payer_client": "holder",
        **EVIDENCE,
    }


def proposed(command):
    act(cast.person("release"), "older.not_done", command, **EVIDENCE)
    return command


def not_done(command):
    act(cast.person("release2"), "older.approve", proposed(command))
    return command


def read(command, meaning="paid", amount="600.00"):
    answers = {"meaning": meaning, "amount": amount, **EVIDENCE}
    act(cast.person("finance"), "older.read_receipt", command, **answers)
    return command


def reconciled(command):
    act(cast.person("release"), "older.recovery", command, **confirmation(command))
    return command
