"""Staff messages in each state, a standing note, and a recipient on a safety hold."""

from deliveries.messages.models import Message
from deliveries.recipients.models import Tie
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Person
from workbench.demo.acting import act

# A subject, its text, and what a supervisor then does with it.
MESSAGES = [
    (
        "We have your signed statement",
        "Thank you for sending the annual statement. We need nothing more from you for now.",
        ["approve_and_send"],
    ),
    (
        "Our new opening hours",
        "Our office is now open until 7 pm on Thursdays. You need no appointment.",
        ["approve", "activate"],
    ),
    (
        "Your home visit",
        "We would like to visit next Tuesday at 10 am.\n\nIf that does not suit you, please call.",
        ["hold"],
    ),
    (
        "Proof of school enrolment",
        "Please send us this year's letter from the school.\n\nA photograph of it is enough.",
        [],
    ),
    (
        "Help with the renewal form",
        "We can fill in the renewal form together, by telephone or at our office.",
        [],
    ),
]


def seed() -> None:
    supervisor = Person.objects.get(username="supervisor2")
    today, why = AccessContext.of(HOST).today, "The day is not yet confirmed."
    reachable = Tie.objects.filter(
        case__office__code="ALDER",
        case__restricted=False,
        case__owner__is_active=True,
        recipient__consent=True,
        recipient__language="en",
    )
    at_risk, *ties = reachable.order_by("-pk")[: len(MESSAGES) + 1]
    for tie, (subject, body, steps) in zip(ties, MESSAGES, strict=False):
        act(tie.case.owner, "message.write", tie, subject_line=subject, body=body)
        message = Message.objects.latest("pk")
        for step in steps:
            act(supervisor, f"message.{step}", message, starts_on=today, reason=why)
    reason = "Someone else may be reading their mail. Telephone instead."
    act(supervisor, "recipient.place_hold", at_risk.recipient, reason=reason)
