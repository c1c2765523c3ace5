"""The conditions that several of a message's actions share. Each raises its refusal."""

from django.db.models import Q
from django.utils.translation import gettext as _

from deliveries.ledger.queries import LATE_RECEIPT, NOT_SENT, found
from deliveries.messages import forms, queries
from deliveries.messages.models import TO_CAREGIVER, Message
from deliveries.recipients.models import DIED, Tie
from deliveries.recipients.queries import death_changes
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Role
from workbench.authority.scope import Grant


def require_theirs(access: AccessContext, about: Tie | Message, grant: Grant | None) -> None:
    owners = (about.case.owner, about.recipient.owner)
    if grant and grant.role == Role.CASEWORKER and access.person not in owners:
        raise NotPermitted(_("This case is assigned to %s.") % about.case.owner)


def require_caregiver(about: Tie | Message) -> None:
    if not Tie.objects.filter(TO_CAREGIVER, case=about.case, recipient=about.recipient).exists():
        words = {"name": about.recipient, "case": about.case}
        raise Conflict(_("%(name)s is no longer the caregiver in %(case)s.") % words)


def require_no_safety_hold(message: Message) -> None:
    if message.recipient.safety_hold:
        raise Conflict(_("The recipient is on a safety hold, which is cleared only on their page."))


def require_approved(message: Message) -> None:
    if not message.is_approved:
        raise Conflict(_("The newest revision has not been approved."))


def require_same_addressee(message: Message) -> None:
    """Refuse text that was approved for a person and would go to their estate, or the reverse."""
    recipient = message.recipient
    since = [entry for entry in death_changes(recipient) if entry.at > message.changed_at]
    if since and (since[0].facts["before"]["death"] in DIED) != recipient.has_died:
        if recipient.has_died:
            why = _("It was approved before their death was recorded.")
        else:
            why = _("It was approved for their estate, but they are alive.")
        raise Conflict(f"{why} {_('Edit it, and have it approved again.')}")


def require_sendable(message: Message) -> None:
    route, text = message.recipient.route, message.newest
    if why := route.problem or forms.too_long(route.channel, text.subject, text.body):
        raise Conflict(why)
    if may_have_gone(message):
        raise Conflict(_("These words were already sent, as an earlier revision."))


def may_have_gone(message: Message) -> bool:
    """Return whether a copy of its newest text is on its way, or may have arrived."""
    not_known_lost = ~Q(state__in=NOT_SENT) & ~found(arrived=False)
    return queries.copies_of(message).filter(not_known_lost | LATE_RECEIPT).exists()
