from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.messages import queries
from deliveries.messages.models import OUTCOMES, Message, MessageState, RevisionKind
from workbench.authority.refusals import NotFound
from workbench.authority.rules import grants_for
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

COLUMNS = [
    Column(pgettext_lazy("message", "Subject"), "newest__subject"),
    Column(_("State"), "outcome", formats.choice(OUTCOMES), tones=Message.TONES),
    Column(_("Recipient"), "recipient__name"),
    Column(_("Reference"), "case__reference", sort="reference", style="extra"),
    Column(_("Author"), "newest__author__name", style="extra"),
    Column(_("Changed"), "changed_at", formats.instant, sort="changed", style="extra"),
]

# What a message's page offers in each state. The first is drawn as a form, if it is available.
OFFERS_BY_STATE = {
    MessageState.WRITTEN: ["approve_and_send", "approve", "edit", "hold"],
    MessageState.HELD: ["release", "edit"],
    MessageState.APPROVED: ["send", "activate", "edit", "hold"],
    MessageState.ISSUED: ["send", "activate", "edit", "hold"],
}


def messages(request: Request) -> HttpResponseBase:
    access = request.access
    approves = bool(grants_for(access, "message.approve"))
    tabs = {
        "all": Tab(_("All"), Q(), _("No messages yet. Write one from a recipient's page.")),
        "approval": Tab(
            _("For you to approve") if approves else _("Awaiting approval"),
            queries.awaiting(access) if approves else Q(state=MessageState.WRITTEN),
            _("No message awaits approval."),
            counted=True,
            sort="changed",
        ),
        "approved": Tab(
            _("Approved"),
            Q(state=MessageState.APPROVED),
            _("No approved message is waiting to be sent."),
        ),
        "held": Tab(_("Held"), Q(state=MessageState.HELD), _("No message is held."), counted=True),
        "mine": Tab(
            _("Mine"), Q(newest__author=access.person), _("You have not written any messages.")
        ),
    }
    listing = Listing(
        name="messages",
        title=_("Messages"),
        route="message",
        columns=COLUMNS,
        sort="-changed",
        tabs=tabs,
        topics="message",
        search=["newest__search", "case__search", "recipient__search"],
        search_label=_("Search by subject, reference or name"),
        filters=[office_filter(access, "case__office")],
        template="messages/messages.html",
    )
    return list_page(request, listing, Message.listed(access))


def message(request: Request, pk: int) -> HttpResponse:
    access = request.access
    listed = Message.listed(access).select_related(*Message.loaded_with)
    if not (found := listed.filter(pk=pk).first()):
        raise NotFound
    steps = OFFERS_BY_STATE[MessageState(found.state)]
    if found.is_note:
        # Its approver came to put the note back in force, not to send it as a message too.
        steps = [*sorted(steps, key=lambda step: step != "approve"), "roll_back"]
    first, *others = (offer(access, f"message.{step}", found) for step in steps)
    revisions = list(found.revisions.select_related("made_by").order_by("-number"))
    holds = (each for each in revisions if each.step == RevisionKind.HOLD)
    context = {
        "subject": found,
        # A live refresh takes only the ledger's rows, and so needs no capability.
        "offer": first if request.htmx else first.opened(),
        "offers": others,
        "hold": next(holds) if found.state == MessageState.HELD else None,
        "revisions": revisions,
        "notes": [n for n in queries.notes_in_force(access, found.recipient) if n.message == found],
        "deliveries": queries.rows_of(found).select_related("current_finding", "late_reply"),
    }
    return render_page(request, "messages/message.html", context)
