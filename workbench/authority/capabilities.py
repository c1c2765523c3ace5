"""A capability ties a form's POST to the person who opened it and to what they saw."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workbench.authority.actions import BulkAction, FormAction, Outcome, Pins
from workbench.authority.actors import Actor
from workbench.authority.models import Capability, Subject
from workbench.authority.refusals import NoCapability, Stale
from workbench.authority.standing import Standing
from workbench.authority.tokens import digest, new_token
from workbench.database import compiled
from workbench.database.compiled import Given
from workbench.journal.queries import last_changes

LIFETIME = timedelta(minutes=60)
# An expired form must still be recognised, to be told that it expired and keep its input.
KEPT_AFTER_EXPIRY = timedelta(days=7)

# The subject id of an action on the whole agency.
AGENCY = 0
# Among the pins of a bulk action's row: the form said that this one would be left.
LEFT = "left"


def mint(
    standing: Standing,
    action: FormAction[Any],
    subject: Subject | None,
    rows: Sequence[Subject] = (),
    left: Collection[int] = (),
) -> str:
    token = new_token()
    selection = {row.pk: pins_of(cast(BulkAction, action).single, row) for row in rows}
    for pk in left:
        selection[pk][LEFT] = True
    Capability.objects.create(
        token=digest(token),
        person=standing.person,
        session=digest(standing.actor.session),
        action=action.code,
        subject_id=AGENCY if subject is None else subject.pk,
        pins=_pins(standing, action, subject),
        selection=selection,
        expires_at=standing.now + LIFETIME,
    )
    return token


def take(token: str, *, actor: Actor, action: FormAction[Any], subject_id: int) -> Capability:
    """Lock it, so that of two presses one waits and then finds the other's result."""
    for capability in _taking().models(
        token=digest(token), person=actor.person and actor.person.pk
    ):
        if (capability.action, capability.subject_id) == (action.code, subject_id):
            return capability
    raise NoCapability


@compiled.lookup
def _taking() -> QuerySet[Capability]:
    theirs = Capability.objects.filter(token=Given("token"), person=Given("person"))
    return theirs.select_for_update(no_key=True)


def selected_ids(token: str, *, actor: Actor) -> list[int]:
    theirs = Capability.objects.filter(token=digest(token), person=actor.person)
    return [int(pk) for selection in theirs.values_list("selection", flat=True) for pk in selection]


def require_fresh(
    capability: Capability, standing: Standing, action: FormAction[Any], subject: Subject | None
) -> None:
    now = _pins(standing, action, subject)
    moved = {key for key, _revision in now.items() ^ capability.pins.items()}
    if records := moved - {"gate", "policy"}:
        raise Stale(changes=last_changes(unpin(key) for key in records))
    if "gate" in moved:
        raise Stale(_("The workbench was paused or resumed after you opened this form."))
    if "policy" in moved:
        raise Stale(_("A new policy was published after you opened this form."))
    if capability.session != digest(standing.actor.session):
        raise Stale(_("You signed in again after you opened this form."))
    if standing.now > capability.expires_at:
        raise Stale(_("This form was open for more than an hour."))


def spend(capability: Capability, *, content: str, outcome: Outcome) -> None:
    capability.content, capability.outcome = content, outcome
    capability.save(update_fields=["content", "outcome"])


def forget_expired(now: datetime) -> None:
    """Spent ones are kept for good, so that a replay is answered however late it comes."""
    Capability.objects.filter(outcome__isnull=True, expires_at__lt=now - KEPT_AFTER_EXPIRY).delete()


def pin(record: Subject) -> str:
    return "{}:{}".format(*record.key)


def unpin(key: str) -> tuple[str, int]:
    subject_type, pk = key.split(":")
    return subject_type, int(pk)


def pins_of(action: FormAction[Any], subject: Subject | None) -> Pins:
    # A record with no revision never changes, so being the same record is enough.
    return {
        pin(record): getattr(record, record.revision_field, 0) for record in action.shown(subject)
    }


def _pins(standing: Standing, action: FormAction[Any], subject: Subject | None) -> Pins:
    return {
        "gate": standing.gate.epoch,
        "policy": standing.policy.version,
        **pins_of(action, subject),
    }
