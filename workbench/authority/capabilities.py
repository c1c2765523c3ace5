"""A capability ties a form's POST to the person who opened it and to what they saw."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

from django.conf import settings
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.forms import BulkAction, FormAction, Outcome, Pins
from workbench.authority.models import Capability, Person, Subject
from workbench.authority.refusals import NoCapability, Stale
from workbench.authority.tokens import digest, new_token
from workbench.database import compiled
from workbench.database.compiled import Parameter
from workbench.journal.queries import last_changes

LIFETIME = timedelta(minutes=60)
# An expired form must still be recognised, to be told that it expired and keep its input.
KEPT_AFTER_EXPIRY = timedelta(days=7)

# The subject id of an action on the whole agency.
AGENCY = 0
# A key among a row's pins, set if the bulk form said that the row would be skipped.
SKIPPED = "left"
TOKEN = re.compile(r"(?P<secret>[\w-]+)\.(?P<person>\d{1,18})\.\w+", re.ASCII)


def issue(
    access: AccessContext,
    action: FormAction[Any],
    subject: Subject | None,
    rows: Sequence[Subject] = (),
    skipped: Collection[int] = (),
    initial: dict[str, list[str]] | None = None,
) -> str:
    """Store what a form shows and who opened it, and return the token for the form to carry."""
    subject_id = AGENCY if subject is None else subject.pk
    token = _signed(new_token(), access.person, action, subject_id)
    selection = {row.pk: pins_of(access, cast(BulkAction, action).single, row) for row in rows}
    selection |= {pk: {} for pk in action.listed(access, subject)}
    for pk in skipped:
        selection[pk][SKIPPED] = True
    Capability.objects.create(
        token=digest(token),
        person=access.person,
        session=digest(access.actor.session),
        action=action.code,
        subject_id=subject_id,
        pins=_pins(access, action, subject),
        selection=selection,
        initial=initial,
        expires_at=access.now + LIFETIME,
    )
    return token


def owner_of(token: str, action: FormAction[Any], subject_id: int) -> Person | None:
    """Return the active person who opened this form, even if its capability has been deleted."""
    if parts := TOKEN.fullmatch(token):
        for person in Person.objects.filter(pk=parts["person"], is_active=True):
            if constant_time_compare(token, _signed(parts["secret"], person, action, subject_id)):
                return person
    return None


def _signed(secret: str, person: Person, action: FormAction[Any], subject_id: int) -> str:
    # After a restore the secret key may be new, and the person's id may be someone else's.
    facts = f"{secret} {action.code} {subject_id} {person.username}"
    mac = salted_hmac("form owner", facts, secret=settings.JOURNAL_KEY, algorithm="sha256")
    return f"{secret}.{person.pk}.{mac.hexdigest()[:32]}"


def take(token: str, *, actor: Actor, action: FormAction[Any], subject_id: int) -> Capability:
    """Lock and return a capability. Of two presses, one waits and finds the other's result."""
    for capability in _taking().models(
        token=digest(token), person=actor.person and actor.person.pk
    ):
        if (capability.action, capability.subject_id) == (action.code, subject_id):
            return capability
    if actor.person and owner_of(token, action, subject_id) == actor.person:
        raise Stale(
            _(
                "This form is over a week old, or the workbench was restored from a backup after "
                "you opened it. Check that this is still the record that you meant."
            )
        )
    raise NoCapability


@compiled.statement
def _taking() -> QuerySet[Capability]:
    theirs = Capability.objects.filter(token=Parameter("token"), person=Parameter("person"))
    return theirs.select_for_update(no_key=True)


def find(token: str, *, actor: Actor) -> Capability | None:
    return Capability.objects.filter(token=digest(token), person=actor.person).first()


def selected_ids(token: str, *, actor: Actor) -> list[int]:
    theirs = Capability.objects.filter(token=digest(token), person=actor.person)
    return [int(pk) for selection in theirs.values_list("selection", flat=True) for pk in selection]


def listed_on(capability_id: int | None) -> list[int]:
    """Return the ids that the action's `listed` gave when this form was opened, in order."""
    return sorted(map(int, Capability.objects.get(pk=cast(int, capability_id)).selection))


def require_fresh(
    capability: Capability,
    access: AccessContext,
    action: FormAction[Any],
    subject: Subject | None,
) -> None:
    moved = changed_pins(capability, access, action, subject)
    if records := moved - {"gate", "policy", "text"}:
        raise Stale(changes=last_changes(unpin(key) for key in records))
    if "gate" in moved:
        raise Stale(_("The workbench was paused or resumed after you opened this form."))
    if "policy" in moved:
        raise Stale(_("A new policy was published after you opened this form."))
    if "text" in moved:
        raise Stale(_("What this form showed has changed since you opened it. Read it again."))
    if capability.session != digest(access.actor.session):
        raise Stale(_("You signed in again after you opened this form."))
    if access.now > capability.expires_at:
        raise Stale(_("This form was open for more than an hour."))


def changed_pins(
    capability: Capability,
    access: AccessContext,
    action: FormAction[Any],
    subject: Subject | None,
) -> set[str]:
    now = _pins(access, action, subject)
    return {key for key, _revision in now.items() ^ capability.pins.items()}


def spend(capability: Capability, *, content: str, outcome: Outcome) -> None:
    capability.content, capability.outcome = content, outcome
    capability.save(update_fields=["content", "outcome"])


def forget_expired(now: datetime) -> None:
    """Delete old unused capabilities. Used ones stay, so that a late replay is answered."""
    Capability.objects.filter(outcome__isnull=True, expires_at__lt=now - KEPT_AFTER_EXPIRY).delete()


def pin(record: Subject) -> str:
    return "{}:{}".format(*record.key)


def unpin(key: str) -> tuple[str, int]:
    subject_type, pk = key.split(":")
    return subject_type, int(pk)


def pins_of(access: AccessContext, action: FormAction[Any], subject: Subject | None) -> Pins:
    # A record with no revision never changes, so being the same record is enough.
    pins: Pins = {
        pin(record): getattr(record, record.revision_field, 0)
        for record in action.pinned_records(subject)
    }
    if text := action.pinned_text(access, subject):
        pins["text"] = digest(text)
    return pins


def _pins(access: AccessContext, action: FormAction[Any], subject: Subject | None) -> Pins:
    return {
        "gate": access.gate.epoch,
        "policy": access.policy.version,
        **pins_of(access, action, subject),
    }
