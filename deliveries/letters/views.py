from babel.dates import format_date
from django.db.models import Count, Min
from django.http import HttpResponse
from django.shortcuts import render

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Channel, Delivery
from deliveries.ledger.queries import PRINTED
from deliveries.letters.actions import MakeBatch, Print
from deliveries.letters.models import LetterBatch
from deliveries.letters.queries import letters_of, letters_to_print, to_take_out, unconfirmed
from workbench.authority.models import Office
from workbench.authority.policy import localize
from workbench.authority.rules import why_not
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request, render_page

NEWEST_BATCHES = 10
# A letter may be in a language that the pages are not, so this is not in their catalog.
CASE_NUMBER = {"en": "Case number", "ko": "협약 번호", "es": "Número de caso"}


def letters(request: Request) -> HttpResponse:
    access = request.access
    visible, batches = Delivery.visible_to(access), LetterBatch.visible_to(access)
    by_office = letters_to_print(access).values_list("case__office")
    counted = list(by_office.annotate(Count("pk"), oldest=Min("prepared_at")).order_by("oldest"))
    offices = Office.objects.in_bulk([office for office, _count, _oldest in counted])
    offices_waiting = []
    for pk, count, oldest in counted:
        # The office is known to have letters, so the action's own check need not look again.
        make = Offer(access, MakeBatch(), offices[pk], why_not(access, Print.code, offices[pk]))
        offices_waiting.append({"letters": count, "oldest": oldest, "offer": make})
    is_live = Channel.objects.filter(name=ChannelName.LETTER, is_live=True).exists()
    real = visible.filter(
        channel=ChannelName.LETTER, state=DeliveryState.PREPARED, recipient__is_test=False
    )
    to_confirm = set(visible.filter(PRINTED).values_list("sheet__batch", flat=True))
    newest = batches.order_by("-pk").values_list("pk", flat=True)[:NEWEST_BATCHES]
    listed = batches.filter(pk__in={*to_confirm, *newest}).select_related("office").order_by("-pk")
    context = {
        "offices": offices_waiting,
        "held": 0 if is_live else real.count(),
        "batches": [(batch, batch.pk in to_confirm) for batch in listed],
    }
    return render_page(request, "letters/letters.html", context)


def batch(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = LetterBatch.load(access, pk)
    rows = list(letters_of(found, access))
    printed = [row for row in rows if row.state == DeliveryState.SENDING]
    take_out = to_take_out(printed, access)
    context = {
        "batch": found,
        "rows": rows,
        "letters": printed,
        "take_out": take_out,
        "to_print": len(printed) - len(take_out),
        "offers": [offer(access, code, found) for code in ("letters.posted", "letters.not_posted")],
    }
    return render_page(request, "letters/batch.html", context)


def sheets(request: Request, pk: int) -> HttpResponse:
    """Show the letters to print, leaving out any that is confirmed or must not go."""
    found = LetterBatch.load(request.access, pk)
    printed = list(unconfirmed(found, request.access))
    take_out = to_take_out(printed, request.access)
    going = [row for row in printed if row not in take_out]
    context = {
        "batch": found,
        "sheets": [
            (
                row,
                format_date(found.printed_on, "long", row.language),
                localize(CASE_NUMBER, row.language),
            )
            for row in going
        ],
        "take_out": take_out,
    }
    return render(request, "letters/sheets.html", context)
