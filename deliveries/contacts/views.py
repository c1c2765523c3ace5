from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS, ChannelName, Obstacle
from deliveries.contacts.store import FLAG_ACTIONS
from deliveries.ledger.models import Delivery
from deliveries.messages import queries
from deliveries.messages.models import Message
from deliveries.recipients.models import (
    BY_LETTER,
    BY_NAME,
    DEATH_ON_RECORD,
    DISABLED,
    FAILED,
    IS_STOPPED,
    NO_ADDRESS,
    ON_HOLD,
    STOPS,
    TEST,
    Recipient,
    Tie,
)
from deliveries.recipients.queries import has_own_hold, visible_sharing_with
from workbench.authority.access import AccessContext
from workbench.database.cases import first_match_in_sql
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

MAX_SHOWN = 20


REACHED_BY: dict[str, Q] = {**STOPS, "none": NO_ADDRESS, ChannelName.LETTER: BY_LETTER}
REACHED_BY_LABELS = {
    Obstacle.SAFETY_HOLD: _("Safety hold"),
    Obstacle.DIED: _("Death on record"),
    Obstacle.DEATH_UNCLEAR: _("Death on record"),
    Obstacle.DISABLED: _("Disabled"),
    "none": _("No address"),
    **dict(RECIPIENT_CHANNELS),
}
TONES = {**dict.fromkeys([*STOPS, "none"], "warn"), Obstacle.SAFETY_HOLD: "bad"}

COLUMNS = [
    Column(_("Name"), "called", sort="name", sorted_by="alphabetical"),
    Column(_("Reached by"), "reached_by", formats.choice(REACHED_BY_LABELS), tones=TONES),
    Column(_("Address"), "address", style="long"),
    Column(_("Consent"), "consent", formats.yes_no, style="extra"),
    Column(_("Payee ID"), "payee_id", style="extra"),
    Column(_("Staff contact"), "owner__name", style="extra"),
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
    channels = dict(RECIPIENT_CHANNELS)
    listing = Listing(
        name="recipients",
        title=_("Recipients"),
        route="recipient",
        columns=COLUMNS,
        sort="name",
        tabs=TABS,
        topics="recipient agreement",
        search=["search"],
        search_label=_("Search by name, payee ID or address"),
        filters=[
            Filter("reached_by", _("Reached by"), _("All channels"), channels, _reached_by),
            office_filter(request.access, "office"),
        ],
    )
    return list_page(request, listing, rows)


def _reached_by(channel: str) -> Q:
    """Match the recipients for whom `REACHED_BY` is this channel, in terms that indexes serve."""
    if channel == ChannelName.LETTER:
        return BY_LETTER & ~NO_ADDRESS & ~IS_STOPPED
    return Q(channel=channel) & ~BY_LETTER & ~IS_STOPPED


def rows(access: AccessContext) -> QuerySet[Recipient]:
    called = Coalesce(NullIf("name", Value("")), Value(gettext("Unnamed caregiver")))
    reached_by = first_match_in_sql(REACHED_BY, default="channel")
    in_use = Recipient.visible_to(access).filter(merged_into=None)
    return in_use.annotate(called=called, alphabetical=BY_NAME, reached_by=reached_by)


def recipient(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Recipient.load(access, pk)
    ties = Tie.visible_to(access).filter(recipient=found).select_related(*Tie.loaded_with)
    staff_messages = Message.listed(access).filter(recipient=found).select_related("case", "newest")
    notices = Delivery.visible_to(access).filter(recipient=found)
    others = list(visible_sharing_with(found, access)[:MAX_SHOWN])
    consented_to = {each.address.lower() for each in others if each.consent and each.address}
    is_consent_elsewhere = not found.consent and found.address.lower() in consented_to
    changes = {
        "contact": "recipient.change",
        "name": "recipient.rename",
        "payee_id": "recipient.correct_payee_id",
        "owner": "recipient.change_owner",
        "death": "recipient.record_death",
        **{flag: codes[not getattr(found, flag)] for flag, codes in FLAG_ACTIONS.items()},
    }
    sometimes = {
        "alive": ("recipient.undo_death", found.death),
        "confirm": ("recipient.confirm_address", found.bounced or found.returned),
        "merge": ("recipient.merge", others),
        "own_hold": ("recipient.place_hold", found.safety_hold and not has_own_hold(found)),
        "withdraw": ("recipient.withdraw_consent", is_consent_elsewhere),
    }
    changes |= {name: code for name, (code, applies) in sometimes.items() if applies}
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
