"""Functions that write the notices about an agreement, from the policy's wording."""

from collections.abc import Sequence
from datetime import date
from typing import Self

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import model_validator

from deliveries.codes import Obstacle
from deliveries.notices import Fact, Notice, compose, fill_translations
from deliveries.policy import PLACEHOLDER
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.codes import Status
from workbench.authority.clock import business_day
from workbench.authority.forms import Outcome
from workbench.authority.models import Subject
from workbench.authority.policy import (
    LocalizedText,
    Policy,
    PolicyFault,
    Section,
    localize,
    raise_faults,
)

# A preview shows this in place of an answer that is missing or invalid.
BLANK = "…"


class NoticeSentences(Section):
    """The optional sentences for notices, whose wording cannot hold conditions."""

    key = "notice_sentences"
    position = 1

    renewal_ahead: LocalizedText
    renewal_overdue: LocalizedText
    replaced_amount: LocalizedText

    @model_validator(mode="after")
    def each_names_its_fact(self) -> Self:
        faults = []
        for name, words in self:
            fact = "previous_amount" if name == "replaced_amount" else "renewal_due"
            for language, text in words.items():
                if set(PLACEHOLDER.findall(text)) != {fact}:
                    why = _("It must have the placeholder {%s}, and no other.") % fact
                    faults.append(PolicyFault((self.key, name, language), why))
        raise_faults(faults)
        return self


def notice_about(agreement: Agreement, kind: str, policy: Policy, **facts: Fact) -> Notice:
    return notice_to(agreement.caregiver, agreement, kind, policy, **facts)


def notice_to(
    recipient: Recipient, agreement: Agreement, kind: str, policy: Policy, **facts: Fact
) -> Notice:
    """Return a notice of this kind, filled in with these facts and the agreement's details."""
    case = agreement.case
    about: dict[str, Fact] = {
        "reference": case.reference,
        "subject": case.subject,
        "programme": policy[Reviews].programmes[agreement.programme].name,
        "office": case.office.name,
        "replaced_amount": "",
    }
    if "renewal_due" in facts:
        today = business_day(timezone.now(), policy.agency.time_zone)
        about["next_renewal"] = next_renewal_sentence(facts["renewal_due"], policy, today)
    return compose(kind, recipient, about | facts, policy)


def next_renewal_sentence(due_on: Fact, policy: Policy, today: date) -> LocalizedText:
    """Return the sentence that says when the renewal is due, or was due."""
    sentences, has_passed = policy[NoticeSentences], isinstance(due_on, date) and due_on < today
    text = sentences.renewal_overdue if has_passed else sentences.renewal_ahead
    return fill_translations(text, {"renewal_due": due_on}, policy)


def replaced_amount_sentence(amount: Fact, policy: Policy) -> LocalizedText:
    """Return the sentence that gives the amount that a correction replaces."""
    return fill_translations(
        policy[NoticeSentences].replaced_amount, {"previous_amount": amount}, policy
    )


def current_facts(agreement: Agreement, policy: Policy) -> dict[str, Fact]:
    """Return the agreement's current status and amount, as the facts of a notice."""
    return {
        "status": status_in_words(agreement.status, agreement.status_reason, policy),
        "effective_on": agreement.status_since,
        "monthly_amount": agreement.monthly_amount,
        "amount_from": agreement.terms_since,
    }


def status_in_words(status: str, reason: str, policy: Policy) -> LocalizedText:
    """Return the status's name in each language, with any reason in parentheses."""
    text = policy[Reviews].statuses[Status(status)]
    if reason_text := policy[Reviews].reasons_for(status).get(reason):
        return {
            language: f"{name} ({localize(reason_text, language)})"
            for language, name in text.items()
        }
    return text


def reason_in_words(agreement: Agreement, policy: Policy) -> LocalizedText:
    """Return the reason for its status, or the status itself if an import gave no reason."""
    rules, status = policy[Reviews], Status(agreement.status)
    return rules.reasons_for(status).get(agreement.status_reason, rules.statuses[status])


def per_diem_notices(agreement: Agreement, status: str, policy: Policy) -> list[Notice]:
    """Return the notice that must follow any that says payments go on, if there is a per diem."""
    if status != Status.ACTIVE or agreement.per_diem_from is None:
        return []
    return [notice_about(agreement, "per_diem", policy, effective_on=agreement.per_diem_from)]


def status_notice(
    agreement: Agreement, status: str, reason: str, on: date, policy: Policy
) -> Notice:
    """Return the notice that the agreement is suspended, terminated, expired or declined."""
    text = policy[Reviews].reasons_for(status).get(reason, reason)
    return notice_about(agreement, status, policy, effective_on=on, reason=text)


def outcome_with_notices(message: str, subject: Subject, notices: Sequence[Notice]) -> Outcome:
    """Return an outcome that adds to the message whether these notices can be sent."""
    sending = (
        _("The notices are waiting to send.")
        if len(notices) > 1
        else _("The notice is waiting to send.")
    )
    for notice in notices:
        if obstacle := notice.recipient.route.obstacle:
            names = {"name": notice.recipient, "why": Obstacle(obstacle).label}
            sending = _("The notice to %(name)s cannot be sent: %(why)s.") % names
            break
    return Outcome(f"{message} {sending}" if notices else message, subject.get_absolute_url())
