"""Restores without a file: the data stays as it is, and is taken to have forgotten a while."""

from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from cutover.restore import store
from cutover.restore.models import ConfirmationKind
from cutover.restore.queries import needs_confirmation
from tests.support import cast, make
from workbench.authority.models import Person
from workbench.demo.acting import act
from workbench.people import invitations
from workbench.runtime.backups import loading
from workbench.tables import csv_chunks

VOUCHED = {"evidence": "Checked with the other end.", "vouched": "on"}
CONFIRMERS = {
    ConfirmationKind.ACCESS: "admin",
    ConfirmationKind.PAYMENTS: "finance",
    ConfirmationKind.SERVED: "finance",
}


def restored(days=0, *, allowed=None):
    """Unless told whom, the command line then lets everybody sign in."""
    connection.ensure_connection()
    loading.mark(connection.connection, timezone.now() - timedelta(days=days))
    restore = store.finish()
    allow(allowed)
    return restore


def allow(usernames=None):
    everybody = Person.objects.filter(is_active=True).values_list("username", flat=True)
    invitations.allow_sign_in(*(everybody if usernames is None else usernames))


def confirm(restore, *, but=None, only=None):
    for matter, username in CONFIRMERS.items():
        if matter != but and only in (None, matter) and needs_confirmation(matter):
            act(cast.person(username), f"restore.confirm_{matter}", restore, **VOUCHED)


def reopen(restore):
    confirm(restore)
    make.resume(restore.release)


def table(*rows):
    names = list({name: None for row in rows for name in row})
    lines = csv_chunks(names, ([row.get(name) for name in names] for row in rows), bom=False)
    return SimpleUploadedFile("list.csv", b"".join(lines))


def paid(agreement, month, amount="600.00", **more):
    reference = agreement if isinstance(agreement, str) else agreement.case.reference
    return {"reference": reference, "month": f"{month:%Y-%m}", "amount": amount, **more}
