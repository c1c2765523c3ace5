from django.urls import reverse

from deliveries.ledger.models import Channel
from tests.matrix import Try, action, page, without_form
from tests.matrix.workbench import with_a_notice
from tests.support import make, stuck
from tests.support.cast import ADMINISTRATORS, EVERYONE, READERS, SUPERVISORS

without_form("delivery.claim", "delivery.finish", "delivery.bounce")
without_form("import.claims", "letter.print", "letter.settle")

page("deliveries", open_to=EVERYONE)(with_a_notice("deliveries"))
page("delivery", open_to=READERS)(lambda: make.notice().get_absolute_url())


@action("channel.go_live", allowed=ADMINISTRATORS)
def go_live():
    stuck.rehearsal()
    return Try(Channel.objects.get(name="email"), {"reason": "A test message arrived."})


@action("channel.rehearse", allowed=ADMINISTRATORS, during_pause=True)
def rehearse():
    make.live()
    return Try(Channel.objects.get(name="email"), {"reason": "A new mail server"})


def not_yet_sent():
    return stuck.row(make.notice())


def on_a_row(code, many, set_up, **answers):
    action(code, allowed=SUPERVISORS)(lambda: Try(set_up(), answers))
    if many:
        action(many, allowed=SUPERVISORS)(lambda: Try(None, answers, (set_up(),)))


on_a_row("delivery.find", None, stuck.unknown, arrived="no", evidence="The server's log")
on_a_row("delivery.reissue", "deliveries.reissue", stuck.refused)
on_a_row("delivery.close", "deliveries.close", stuck.refused, reason="Told by telephone")
on_a_row("delivery.stop", "deliveries.stop", not_yet_sent, reason="Told by telephone")

POSTERS = SUPERVISORS | {"caseworker", "caseworker2"}


@page("letters", open_to=EVERYONE)
def letters():
    stuck.batch()
    stuck.letter()
    return reverse("letters")


page("letter_batch", open_to=READERS)(lambda: stuck.batch().get_absolute_url())
page("letter_sheets", open_to=READERS)(lambda: reverse("letter_sheets", args=[stuck.batch().pk]))


@action("letters.batch", allowed=POSTERS)
def make_batch():
    make.live("letter")
    return Try(stuck.letter().case.office)


action("letters.posted", allowed=POSTERS, during_pause=True)(lambda: Try(stuck.batch()))
action("letters.not_posted", allowed=POSTERS, during_pause=True)(
    lambda: Try(stuck.batch(), {"reason": "The printer jammed."})
)
