from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS, ChannelName
from deliveries.contacts.store import FLAG_ACTIONS
from deliveries.ledger.models import Delivery
from deliveries.messages import queries
from deliveries.messages.models import Message
from deliveries.recipients.models import (
    BY_LETTER,
    BY_NAME,
    DEATH_ON_RECORD,
    DEATH_STOPS_NOTICES,
    DISABLED,
    FAILED,
    NO_ADDRESS,
    NO_POSTAL_ADDRESS,
    ON_HOLD,
    TEST,
    Recipient,
    Tie,
)
from deliveries.recipients.queries import has_own_hold, visible_sharing_with
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

MAX_SHOWN = 20

REACHED_BY_LABELS = {
    "hold": _("Safety hold"),
    "death": _("Death on record"),
    "disabled": _("Disabled"),
    "none": _("No address"),
    **dict(RECIPIENT_CHANNELS),
}
REACHED_BY = Case(
    When(ON_HOLD, then=Value("hold")),
    When(DEATH_STOPS_NOTICES, then=Value("death")),
    When(DISABLED, then=Value("disabled")),
    When(NO_ADDRESS, then=Value("none")),
    When(BY_LETTER, then=Value(ChannelName.LETTER.value)),
    default="channel",
)
TONES = {"hold": "bad", "death": "warn", "disabled": "warn", "none": "warn"}

COLUMNS = [
    Column(_("Name"), "called", sort="name", sorted_by="alphabetical"),
    Column(_("Reached by"), "reached_by", formats.choice(REACHED_BY_LABELS), tones=TONES),
    Column(_("Address"), "address", style="long"),
    Column(_("Consent"), "consent", formats.yes_no, style="extra"),
    Column(_("Payee"), "payee_id", style="extra"),
    Column(_("Owner"), "owner__name", style="extra"),
    Column(_("Office"), "office__label", style="extra"),
]

TABS = {
    "all": Tab(_("All"), Q(), _("Your offices have no recipients yet.")),
    "held": Tab(_("Safety hold"), ON_HOLD, _("Nobody is on a safety hold.")),
    "disabled": Tab(_("Disabled"), DISABLED, _("Nobody is disabled.")),
    "unreachable": Tab(_("No address"), NO_ADDRESS, _("Everyone has an address.")),
    "failed": Tab(_("Bad address"), FAILED, _("Nothing has bounced or come back.")),
    "death": Tab(_("Death on record"), DEATH_ON_RECORD, _("No recipient has a death on record.")),
    "test": Tab(_("Test"), TEST, _("Nobody is marked as a test recipient.")),
}


def recipients(request: Request) -> HttpResponseBase:
    access = request.access
    listing = Listing(
        name="recipients",
        title=_("Recipients"),
        route="recipient",
        columns=COLUMNS,
        sort="name",
        tabs=TABS,
        topics="recipient agreement",
        search=["search"],
        search_label=_("Search by name, payee or address"),
        filters=[
            Filter(
                "reached_by",
                _("Reached by"),
                _("All channels"),
                dict(RECIPIENT_CHANNELS),
                _reached_by,
            ),
            office_filter(access, "office"),
        ],
    )
    return list_page(request, listing, rows)


def _reached_by(channel: str) -> Q:
    """Match the recipients for whom `REACHED_BY` is this channel, in terms that indexes serve."""
    way = (
        BY_LETTER & ~NO_POSTAL_ADDRESS
        if channel == ChannelName.LETTER
        else Q(~BY_LETTER, channel=channel)
    )
    return way & ~ON_HOLD & ~DISABLED & ~DEATH_STOPS_NOTICES


def rows(access: AccessContext) -> QuerySet[Recipient]:
    called = Coalesce(NullIf("name", Value("")), Value(gettext("Unnamed caregiver")))
    return (
        Recipient.visible_to(access)
        .filter(merged_into=None)
        .annotate(called=called, alphabetical=BY_NAME, reached_by=REACHED_BY)
    )


def recipient(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Recipient.load(access, pk)
    ties = Tie.visible_to(access).filter(recipient=found).select_related(*Tie.loaded_with)
    staff_messages = Message.listed(access).filter(recipient=found).select_related("case", "newest")
    notices = Delivery.visible_to(access).filter(recipient=found)
    changes = {
        "contact": "recipient.change",
        "name": "recipient.rename",
        "payee_id": "recipient.correct_payee_id",
        "owner": "recipient.change_owner",
        "death": "recipient.record_death",
    }
    changes |= {flag: codes[not getattr(found, flag)] for flag, codes in FLAG_ACTIONS.items()}
    others = list(visible_sharing_with(found, access)[:MAX_SHOWN])
    wanted = {
        "alive": ("recipient.undo_death", found.death),
        "confirm": ("recipient.confirm_address", found.bounced or found.returned),
        "merge": ("recipient.merge", others),
        "own_hold": (
            "recipient.place_hold",
            found.safety_hold and not has_own_hold(found),
        ),
        "withdraw": (
            "recipient.withdraw_consent",
            not found.consent
            and any(
                each.consent and each.address.lower() == found.address.lower() != ""
                for each in others
            ),
        ),
    }
    changes |= {name: code for name, (code, applies) in wanted.items() if applies}
    offers = {name: offer(access, code, found) for name, code in changes.items()}
    # Why someone cannot be a test recipient can concern a record that the reader may not see.
    refused = [each.refusal for name, each in offers.items() if name != "is_test"]
    context = {
        "recipient": found,
        "ties": [(tie, offer(access, "message.write", tie)) for tie in ties.order_by("pk")],
        "sharing": [(other, other.cases_for(access)) for other in others],
        "merged_into": Recipient.visible_to(access).filter(pk=found.merged_into_id or 0).first(),
        "staff_messages": staff_messages.order_by("-pk")[:MAX_SHOWN],
        "notes": queries.notes_in_force(access, found),
        "deliveries": notices.order_by("-pk")[:MAX_SHOWN],
        "changes": offers,
        "refusals": dict.fromkeys(str(refusal) for refusal in refused if refusal),
    }
    return render_page(request, "contacts/recipient.html", context)
