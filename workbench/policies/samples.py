"""Sample notices to a made-up caregiver, from the renderer that writes the real ones."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from deliveries.kinds import KIND_LABELS, KINDS
from deliveries.labels import language_name
from deliveries.notices import Fact, Notice, compose
from deliveries.recipients.models import Recipient
from reviews.agreements.notices.wording import next_renewal_sentence, replaced_amount_sentence
from reviews.agreements.policy import Reviews
from reviews.codes import Status
from workbench.authority.clock import add_months
from workbench.authority.policy import Policy
from workbench.lazy import StrOrPromise

RECIPIENT = {"en": "Sample Caregiver", "ko": "예시 보호자"}
CHILD = {"en": "Sample Child", "ko": "예시 아동"}
OFFICE = {"en": "Sample County", "ko": "예시 사무소"}


class Sample(NamedTuple):
    kind: str
    label: StrOrPromise
    # Each has the code and name of the language that was asked for, which the wording may lack.
    notices: list[tuple[str, str, Notice]]


def notices(policy: Policy, today: date, kinds: Iterable[str]) -> list[Sample]:
    languages = policy.agency.languages
    return [
        Sample(
            kind,
            KIND_LABELS[kind],
            [
                (each, language_name(each, policy), _notice(kind, each, policy, today))
                for each in languages
            ],
        )
        for kind in kinds
    ]


def _notice(kind: str, language: str, policy: Policy, today: date) -> Notice:
    reviews = policy[Reviews]
    reasons = reviews.reasons_for(kind if kind in Status.values else Status.SUSPENDED)
    known: dict[str, Fact] = {
        "reference": "A-0001",
        "subject": CHILD,
        "office": OFFICE,
        "programme": next(iter(reviews.programmes.values())).name,
        "reason": next(iter(reasons.values()), ""),
        "status": reviews.statuses[Status.ACTIVE],
        "monthly_amount": Decimal(1250),
        "previous_amount": Decimal(1100),
        "renewal_due": add_months(today, 12),
        "next_renewal": next_renewal_sentence(add_months(today, 12), policy, today),
        "replaced_amount": replaced_amount_sentence(Decimal(1100), policy),
    }
    # The other placeholders are all dates.
    facts = {name: known.get(name, today) for name in KINDS[kind].placeholders}
    to = Recipient(name=RECIPIENT.get(language, RECIPIENT["en"]), language=language)
    return compose(kind, to, facts, policy)
