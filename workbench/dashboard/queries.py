"""The short lists on the home page."""

from django.db.models import BooleanField, ExpressionWrapper, QuerySet

from deliveries.channels.health import is_configured
from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel
from reviews.agreements.models import Review
from reviews.casework import queries as casework
from workbench.authority.access import AccessContext
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.people import queries as people
from workbench.ui.history.entries import Description, describe
from workbench.ui.history.queries import visible_entries

MOST_REVIEWS = 8
MOST_CHANGES = 5


def to_approve(access: AccessContext) -> QuerySet[Review]:
    """Return the reviews that await their approval and have the most money at stake."""
    awaiting = _reviews(access).filter(casework.awaiting_approval(access))
    return awaiting.order_by("-agreement__monthly_amount", "due_on")[:MOST_REVIEWS]


def to_review(access: AccessContext) -> QuerySet[Review]:
    """Return their next reviews: those that were returned, and then the earliest due."""
    theirs = _reviews(access).filter(casework.mine(access) & ~casework.SUBMITTED)
    returned_first = ExpressionWrapper(casework.RETURNED, BooleanField()).desc()
    return theirs.order_by(returned_first, "due_on", "pk")[:MOST_REVIEWS]


def _reviews(access: AccessContext) -> QuerySet[Review]:
    return Review.visible_to(access).select_related("agreement__case", "findings")


def channels_in_rehearsal(access: AccessContext) -> list[Channel]:
    """Return the channels that should go live: email, and any other that is set up."""
    channels = Channel.visible_to(access).filter(is_live=False)
    return [each for each in channels if each.name == ChannelName.EMAIL or is_configured(each.name)]


def own_account_changes(access: AccessContext) -> QuerySet[Entry]:
    """Return the recent changes to their account that they should know of."""
    own = people.sensitive_changes(access).filter(subject_id=access.person.pk)
    # Everyone's first link may be the host's, and would only teach them to ignore the warning.
    return own.exclude(actor=None, action="account.invite")


def changes_by_other_administrators(access: AccessContext) -> list[Description]:
    """Return what the other administrators have lately done to accounts."""
    theirs = visible_entries(access).filter(
        subject_type="person",
        action__in={*people.SENSITIVE, "grant.add", "person.enable"},
        at__gt=access.now - people.SENSITIVE_FOR,
        actor__in=people.state_holders(Role.ADMINISTRATOR).exclude(pk=access.person.pk),
    )
    return [describe(entry, access.policy) for entry in theirs.order_by("-pk")[:MOST_CHANGES]]
