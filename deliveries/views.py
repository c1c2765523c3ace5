"""The list of deliveries and each delivery's page, which draw on several topics."""

from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from deliveries.attention import queries as attention
from deliveries.attention.models import AnnotatedDelivery, may_repeat
from deliveries.attention.queries import NextStep
from deliveries.codes import (
    OUTCOMES,
    POSSIBLE_REPEAT,
    ChannelName,
    DeliveryState,
    FindingResult,
    Obstacle,
)
from deliveries.kinds import KIND_LABELS
from deliveries.ledger import queries, send_checks
from deliveries.ledger.models import Channel, Delivery
from deliveries.ledger.repeats import known_to_have_gone, made_unknown
from deliveries.letters.models import LetterBatch
from deliveries.sending import channels
from deliveries.transports import telegram
from workbench.authority.access import AccessContext
from workbench.authority.roles import CASE_READERS
from workbench.ui import formats
from workbench.ui.columns import Column, age
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

BULK_ACTIONS = {
    "attention": ["deliveries.reissue", "deliveries.close"],
    "waiting": ["deliveries.stop"],
}
REISSUE_STEPS = (NextStep.REISSUE, NextStep.ADDRESS, NextStep.RECIPIENT, NextStep.CHOOSE)
ROW_ACTIONS = ("delivery.find", "delivery.reissue", "delivery.close", "delivery.stop")
REPEAT_ACTIONS = ("repeat.send", "repeat.already_told")
BULK_REPEAT_ACTIONS = ("repeats.send", "repeats.already_told")
# Delivered and audited share the badge "Sent", so the filter offers it once.
BADGES = {code: label for code, label in OUTCOMES.items() if code != DeliveryState.DELIVERED}


def _close_if_obsolete(steps: Mapping[int, str], access: AccessContext) -> dict[int, str]:
    """Return Close for each row whose text has become obsolete since it was stopped."""
    reissuable = Delivery.objects.filter(pk__in=[pk for pk in steps if steps[pk] in REISSUE_STEPS])
    stopped = list(reissuable.select_related("case", "recipient__merged_into"))
    return dict.fromkeys(send_checks.obsolete(stopped, access), NextStep.CLOSE)


MAIN_COLUMNS = [
    Column(_("Reference"), "reference"),
    Column(_("Notice"), "kind", formats.choice(KIND_LABELS)),
    Column(_("State"), "outcome_now", formats.choice(OUTCOMES), tones=Delivery.TONES),
]
CHANNEL = Column(_("Channel"), "channel", formats.choice(ChannelName), style="extra")
RECIPIENT = Column(_("Recipient"), "recipient__name")
ADDRESS = Column(_("Address"), "address", style="extra long")
SINCE = Column(_("Since"), "since", formats.instant, remark=age)
NEXT_STEP = Column(
    _("What to do next"),
    "next_step",
    formats.choice(NextStep),
    style="long",
    override_values=_close_if_obsolete,
)
PREPARED = Column(_("Created"), "prepared_at", formats.instant, style="extra")


def ledger(request: Request) -> HttpResponseBase:
    access, tab = request.access, request.GET.get("tab", "")
    visible = Delivery.visible_to(access)
    has_repeats = tab == "attention" and attention.held_as_repeats(access).exists()
    has_unknown = tab == "attention" and visible.filter(made_unknown()).exists()
    listing = Listing(
        name="deliveries",
        title=_("Notices"),
        route="delivery",
        columns=[*MAIN_COLUMNS, RECIPIENT, CHANNEL, PREPARED],
        sort="-id",
        tabs={
            "all": Tab(_("All"), Q(), _("Your offices have no notices yet.")),
            "attention": Tab(
                _("Needs attention"),
                _needs_attention,
                _("Nothing needs attention."),
                counted=True,
                count_conditions=_attention_filters,
                columns=[*MAIN_COLUMNS, CHANNEL, SINCE, NEXT_STEP],
                sort="id",
            ),
            "waiting": Tab(
                _("Waiting to send"),
                Q(state=DeliveryState.PREPARED),
                _("Nothing is waiting."),
                counted=True,
                columns=[*MAIN_COLUMNS, RECIPIENT, CHANNEL, ADDRESS, SINCE],
            ),
        },
        topics="delivery",
        search=queries.SEARCH_FIELDS,
        search_label=_("Search by reference, name or address"),
        filters=[
            Filter("state", _("State"), _("All states"), BADGES, _with_badge),
            Filter.on("kind", _("Notice"), _("All kinds"), KIND_LABELS),
            Filter.on("channel", _("Channel"), _("All channels"), dict(ChannelName.choices)),
            office_filter(access, "case__office"),
        ],
        bulk=[
            *(BULK_REPEAT_ACTIONS if has_repeats else ()),
            *(["deliveries.find"] if has_unknown else ()),
            *BULK_ACTIONS.get(tab, ()),
        ],
        # Rows must not move while someone is ticking them.
        shows_new_rows=tab not in BULK_ACTIONS,
        template="deliveries/ledger.html",
        context={
            "has_repeats": has_repeats,
            "sees_cases": access.holds(*CASE_READERS),
            "channels": lambda: _channels(access),
            "endpoints": lambda: [
                offer(access, "endpoint.enable", each) for each in queries.disabled_endpoints()
            ],
        },
    )
    return list_page(request, listing, _rows_with_next_step if tab == "attention" else rows)


def possible_repeats(request: Request) -> HttpResponseBase:
    went_at = Column(_("A similar notice was sent"), "went_at", formats.instant)
    listing = Listing(
        name="notices-that-may-repeat",
        title=_("Notices that may be repeats"),
        route="delivery",
        columns=[*MAIN_COLUMNS[:2], RECIPIENT, CHANNEL, PREPARED, went_at],
        sort="id",
        tabs={"all": Tab(_("All"), may_repeat(), _("No notice is waiting for a choice."))},
        topics="delivery",
        search=["case__search", "recipient__search"],
        search_label=_("Search by reference, name or address"),
        filters=[
            Filter.on("kind", _("Notice"), _("All kinds"), KIND_LABELS),
            office_filter(request.access, "case__office"),
        ],
        bulk=BULK_REPEAT_ACTIONS,
        template="deliveries/repeats.html",
    )
    similar = known_to_have_gone().filter(case=OuterRef("case"), kind=OuterRef("kind"))
    listed = rows(request.access).annotate(went_at=Subquery(similar.values("sent_at")[:1]))
    return list_page(request, listing, listed)


def rows(access: AccessContext) -> QuerySet[Delivery]:
    reference = Coalesce("case__reference", "subject", "kind", output_field=TextField())
    visible = Delivery.visible_to(access).annotate(reference=reference, since=attention.SINCE)
    return queries.with_outcome(visible)


def _rows_with_next_step(access: AccessContext) -> QuerySet[Delivery]:
    return rows(access).annotate(next_step=attention.next_step(access.today))


def _with_badge(outcome: str) -> Q:
    """Match the rows that show this badge. The stored columns let an index find them."""
    if outcome == DeliveryState.AUDITED:
        return Q(outcome_now__in=queries.RECEIPTED)
    if outcome in FindingResult.values:
        return Q(current_finding__never_went=outcome == FindingResult.LOST)
    state = DeliveryState.CANCELLED if outcome == POSSIBLE_REPEAT else outcome
    return Q(state=state, outcome_now=outcome)


def _needs_attention(access: AccessContext) -> Q:
    return attention.needs_attention(access.now, Delivery.visible_to(access))


def _attention_filters(access: AccessContext) -> list[Q]:
    return attention.attention_filters(access.now)


def delivery(request: Request, pk: int) -> HttpResponse:
    access = request.access
    row = AnnotatedDelivery.load(access, pk)
    next_step, obsolete_because = _next_step_for(row, access)
    is_waiting = row.state == DeliveryState.PREPARED
    codes = REPEAT_ACTIONS if row.may_repeat else ROW_ACTIONS
    context = {
        "delivery": row,
        "offers": [offer(access, code, row) for code in codes],
        "next_step": next_step and next_step.label,
        "obsolete_because": obsolete_because and Obstacle(obsolete_because).label,
        "is_held_back": is_waiting and not queries.sendable(row.channel).filter(pk=pk).exists(),
        "problem": is_waiting and channels.problem(row.channel),
        "findings": row.findings.select_related("found_by").order_by("-pk"),
        "closure": row.is_closed and row.closures.select_related("closed_by").latest("pk"),
        "batch": row.channel == ChannelName.LETTER
        and LetterBatch.objects.filter(sheets__delivery=row).first(),
        "claim": row.obstacle == Obstacle.OLDER_CLAIM and _claim_on(row, access),
        "moved_to": row.channel == ChannelName.TELEGRAM and telegram.moved_to(row.reply),
    }
    return render_page(request, "deliveries/delivery.html", context)


def _next_step_for(row: Delivery, access: AccessContext) -> tuple[NextStep | None, str]:
    """Return the next step if the row needs attention, and any reason why its text is obsolete."""
    this = Delivery.objects.filter(pk=row.pk)
    listed = this.filter(attention.needs_attention(access.now, this))
    if not (step := listed.values_list(attention.next_step(access.today), flat=True).first()):
        return None, ""
    if step in REISSUE_STEPS and (why := send_checks.obsolete([row], access).get(row.pk)):
        return NextStep.CLOSE, why
    return NextStep(step), ""


def _claim_on(row: Delivery, access: AccessContext) -> Delivery | None:
    """Return the older sender's claim that stopped this row, if the reader may see it."""
    same = dict(zip(send_checks.CLAIM_FIELDS, send_checks.claim_key(row), strict=True))
    return Delivery.visible_to(access).filter(state=DeliveryState.LEGACY_UNKNOWN, **same).first()


def _channels(access: AccessContext) -> list[dict[str, Any]]:
    return [
        {
            "channel": channel,
            "is_set_up": (is_set_up := channels.is_configured(channel.name)),
            # One that is neither set up nor live is simply not in use.
            "problem": (is_set_up or channel.is_live) and channels.problem(channel.name),
            "offer": offer(
                access, "channel.rehearse" if channel.is_live else "channel.go_live", channel
            ),
        }
        for channel in Channel.visible_to(access).order_by("pk")
    ]
