"""These emails say that a pause is overdue. They bypass the ledger, which is paused too."""

import asyncio
import logging
from email.utils import make_msgid

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import get_language, gettext

from cutover.releases.models import Alert, Release
from cutover.releases.store import claim_alert, finish_alert
from deliveries.ledger.models import Delivery
from deliveries.transports.contract import Unreachable
from deliveries.transports.email import Email, EmailConnection
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.authority.transaction import authority
from workbench.people.queries import state_holders
from workbench.ui import formats

logger = logging.getLogger(__name__)


def recipients(release: Release) -> QuerySet[Person]:
    """Return the owners who still hold the release role or, if none does, all who hold it."""
    holders = state_holders(Role.RELEASE).order_by("name")
    owners = holders.filter(pk__in=release.owners.all())
    return owners if owners.exists() else holders


def send_due() -> None:
    access = AccessContext.of(SYSTEM)
    if not (release := Release.under_way()):
        return
    with asyncio.Runner() as runner:
        for person in _not_yet_alerted(release, access):
            connection = Email().connection()
            try:
                _send(runner, connection, release, person, access)
            except Unreachable as error:
                logger.warning("%s is overdue, and no alert can be sent yet: %s", release, error)
                return
            finally:
                runner.run(connection.close())


def _not_yet_alerted(release: Release, access: AccessContext) -> list[Person]:
    if not release.is_overdue(access.now):
        return []
    alerted = release.alerts.filter(checkpoint_at=release.checkpoint_at).values("person")
    return list(recipients(release).exclude(email="").exclude(pk__in=alerted))


def _send(
    runner: asyncio.Runner,
    connection: EmailConnection,
    release: Release,
    person: Person,
    access: AccessContext,
) -> None:
    """Send one alert. It connects before it claims, so an outage does not use the alert up."""
    runner.run(connection.get_ready())
    if not (alert := _claim(release.pk, person)):
        return
    deadline = runner.get_loop().time() + settings.SEND_SECONDS
    result = runner.run(connection.send(_message(alert, access), deadline=deadline))
    with authority("cutover.alert", actor=SYSTEM) as current:
        finish_alert(alert, result, proof=current.prove(alert.release))


def _claim(release_id: int, person: Person) -> Alert | None:
    with authority("cutover.alert", actor=SYSTEM) as current:
        Release.lock([release_id])
        release = Release.load(current.access, release_id)
        if person not in _not_yet_alerted(release, current.access):
            return None
        return claim_alert(release, person, proof=current.prove(release))


def _message(alert: Alert, access: AccessContext) -> Delivery:
    """Return the email as an unsaved delivery, which is what the transport takes."""
    values = {
        "release": alert.release,
        "reason": alert.release.reason,
        "when": formats.instant(alert.checkpoint_at, access.policy),
        "url": settings.WORKBENCH_URL + reverse("cutover"),
    }
    body = gettext(
        "The workbench is still paused, and the checkpoint of %(release)s was %(when)s.\n\n"
        "Reason for the pause: %(reason)s\n\n"
        "Nothing reopens by itself. Decide what happens next at %(url)s\n"
    )
    return Delivery(
        address=alert.person.email,
        subject=gettext("%(release)s is overdue, and the workbench is still paused") % values,
        body=body % values,
        language=get_language(),
        message_id=make_msgid(domain="workbench.invalid"),
    )
