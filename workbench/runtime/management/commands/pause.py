import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cutover.inventory.queries import in_flight
from cutover.releases.actions import Pause
from cutover.releases.forms import PauseForm
from cutover.releases.store import pause
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.payer import attempts
from deliveries.sending import transactions
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority
from workbench.runtime import command

POLL_SECONDS = 0.1


class Command(command.Command):
    help = "Stop every writer, and wait until nothing is in flight. Resume at /cutover/."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reason", required=True, help="shown at the top of every page")

    def handle(self, *, reason: str, **options: Any) -> None:
        form = PauseForm({"reason": reason}, access=AccessContext.of(HOST), subject=None)
        if not form.is_valid():
            raise CommandError(f"--reason: {form.errors['reason'][0]}")
        with authority(Pause.code, actor=HOST) as current:
            release = pause(proof=current.prove(), reason=form.cleaned_data["reason"])
        if flying := in_flight():
            self.stderr.write(f"Draining: {flying} in flight.")
        while in_flight():
            time.sleep(POLL_SECONDS)
            # In case no worker is left to do it.
            transactions.expire_leases()
            attempts.end_expired_leases()
        # A worker would close these a moment later, after the pause had been reported.
        while Delivery.objects.filter(state=DeliveryState.DELIVERED).exists():
            transactions.audit()
        self.stdout.write(
            f"Paused, as {release}. Someone with the release role resumes at /cutover/."
        )
