from babel.dates import format_date
from django.db.models import Count, Min
from django.http import HttpResponse
from django.shortcuts import render

from deliveries.attention import queries
from deliveries.attention.letters import offer_batch
from deliveries.attention.models import LetterBatch
from deliveries.attention.rules import to_take_out
from deliveries.codes import Medium, State
from deliveries.ledger.models import Channel, Delivery
from workbench.authority.middleware import Request
from workbench.authority.models import Office
from workbench.authority.offers import offer

NEWEST_BATCHES = 10


def letters(request: Request) -> HttpResponse:
    standing = request.standing
    visible, batches = Delivery.visible_to(standing), LetterBatch.visible_to(standing)
    by_office = queries.letters_to_print(standing).values_list("case__office")
    counted = list(by_office.annotate(Count("pk"), oldest=Min("prepared_at")).order_by("oldest"))
    offices = Office.objects.in_bulk([office for office, _count, _oldest in counted])
    trays = [
        {"letters": count, "oldest": oldest, "offer": offer_batch(standing, offices[pk])}
        for pk, count, oldest in counted
    ]
    is_live = Channel.objects.filter(name=Medium.LETTER, is_live=True).exists()
    real = visible.filter(channel=Medium.LETTER, state=State.PREPARED, recipient__is_test=False)
    to_confirm = set(visible.filter(queries.PRINTED).values_list("sheet__batch", flat=True))
    newest = batches.order_by("-pk").values_list("pk", flat=True)[:NEWEST_BATCHES]
    listed = batches.filter(pk__in={*to_confirm, *newest}).select_related("office").order_by("-pk")
    context = {
        "trays": trays,
        "held": 0 if is_live else real.count(),
        "batches": [(batch, batch.pk in to_confirm) for batch in listed],
    }
    return render(request, "attention/letters.html", context)


def batch(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = LetterBatch.load(standing, pk)
    rows = list(queries.letters_of(found, standing))
    printed = [row for row in rows if row.state == State.SENDING]
    take_out = to_take_out(printed, standing)
    context = {
        "batch": found,
        "rows": rows,
        "letters": printed,
        "take_out": take_out,
        "to_print": len(printed) - len(take_out),
        "offers": [
            offer(standing, code, found) for code in ("letters.posted", "letters.not_posted")
        ],
    }
    return render(request, "attention/batch.html", context)


def sheets(request: Request, pk: int) -> HttpResponse:
    """Only what is unconfirmed and may still go, so that no letter goes twice or past a hold."""
    found = LetterBatch.load(request.standing, pk)
    printed = list(queries.unconfirmed(found, request.standing))
    take_out = to_take_out(printed, request.standing)
    going = [row for row in printed if row not in take_out]
    context = {
        "batch": found,
        "sheets": [(row, format_date(found.printed_on, "long", row.language)) for row in going],
        "take_out": take_out,
    }
    return render(request, "attention/sheets.html", context)
