"""Two commands from the older system, in quarantine. One blocks a payment for last month."""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile

from deliveries.legacy_commands.importing import import_commands
from reviews.agreements.models import Agreement
from reviews.codes import Status
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months


def seed() -> None:
    access = AccessContext.of(HOST)
    month = add_months(access.today.replace(day=1), -1)
    agreement = Agreement.objects.filter(
        case__office__code="ALDER",
        case__restricted=False,
        status=Status.ACTIVE,
        terms_since__lt=month,
    ).earliest("pk")
    with NamedTemporaryFile("w") as file:
        for number, name in enumerate((agreement.case.reference, "CLOSED-0417"), start=90_417):
            reference = f"{name}/{month:%Y-%m}"
            record = {
                "direction": "sent",
                "key": f"run-{number}",
                "caller": "nightly-payments",
                "reference": reference,
                "body": {"reference": reference, "amount": str(agreement.monthly_amount)},
                "actor": "scheduler",
                "time": f"{month:%Y-%m}-28T22:10:00Z",
                "record_version": "1",
            }
            print(json.dumps(record), file=file, flush=True)
        import_commands(Path(file.name))
