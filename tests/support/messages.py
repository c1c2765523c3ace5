"""Staff messages for tests, made through the product's own actions."""

from deliveries.messages.models import Message
from deliveries.recipients.models import Tie
from tests.support import cast, make
from workbench.demo.acting import act

SUBJECT, BODY = "Your visit", "We will come on Tuesday.\n\nPlease have the form ready."


def tie(of=None):
    of = of or make.agreement()
    return Tie.objects.get(case=of.case, recipient=of.caregiver)


def written(of=None, *, by="caseworker", subject=SUBJECT, body=BODY):
    act(cast.person(by), "message.write", tie(of), subject_line=subject, body=body)
    return Message.objects.latest("pk")


def after(message, code, *, by="supervisor", **answers):
    act(cast.person(by), code, message, **answers)
    return Message.objects.get(pk=message.pk)


def approved(of=None, **words):
    return after(written(of, **words), "message.approve")


def held(of=None, *, by="caseworker"):
    return after(written(of), "message.hold", by=by, reason="The day may change.")


def activated(of=None, *, starts_on=None, **words):
    return after(approved(of, **words), "message.activate", starts_on=starts_on or make.today())


def siblings(*offices, **columns):
    """An agreement in each office, all with one caregiver."""
    same = {
        "payee_id": "P-SHARED",
        "recipient": "Shared Caregiver",
        "address": "shared@example.org",
        "postal_address": "1 Example Road",
    }
    return [make.agreement(office=office, **same, **columns) for office in offices]
