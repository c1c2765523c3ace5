"""Functions that write the notices about an agreement, from the policy's wording."""

from collections.abc import Sequence
from datetime import date
from typing import Self

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import model_validator

from deliveries.codes import Obstacle
from deliveries.notices import Fact, Notice, Sentence, compose, fill_translations
from deliveries.policy import PLACEHOLDER
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.codes import DEATH, Status, WhoseDeath
from workbench.authority.clock import business_day
from workbench.authority.contact import Contact
from workbench.authority.forms import Outcome
from workbench.authority.models import Office, Subject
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
# What `select_related` needs so that a batch of notices makes no query for its offices.
OFFICES_ABOVE = "case__office__parent__parent"

ABOUT_THE_CASE = {"caregiver", "subject", "programme", "reference", "office", *Contact._fields}
# Each of these sentences exists to give one fact. The others may use any of the case's.
REQUIRED_FACT = {
    "why": "reason",
    "renewal_ahead": "renewal_due",
    "renewal_overdue": "renewal_due",
    "replaced_amount": "previous_amount",
}


class NoticeSentences(Section):
    """The sentences that notices share or choose between, since wording cannot hold conditions."""

    key = "notice_sentences"
    position = 1

    greeting: LocalizedText
    estate_greeting: LocalizedText
    unnamed_greeting: LocalizedText
    contact: LocalizedText
    why: LocalizedText
    child_died: LocalizedText
    caregiver_died: LocalizedText
    renewal_ahead: LocalizedText
    renewal_overdue: LocalizedText
    replaced_amount: LocalizedText

    @model_validator(mode="after")
    def each_can_be_filled_in(self) -> Self:
        faults = []
        for name, words in self:
            for language, text in words.items():
                used, fact = set(PLACEHOLDER.findall(text)), REQUIRED_FACT.get(name)
                if fact and used != {fact}:
                    why = _("It must have the placeholder {%s}, and no other.") % fact
                elif not fact and used - ABOUT_THE_CASE:
                    known = ", ".join(sorted(ABOUT_THE_CASE))
                    why = _("It can have only these placeholders: %s.") % known
                else:
                    continue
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
        "replaced_amount": "",
        **greeting_facts(recipient, policy),
        **office_facts(case.office, policy),
        **reason_facts(agreement, agreement.status, agreement.status_reason, policy),
    }
    if "renewal_due" in facts:
        today = business_day(timezone.now(), policy.agency.time_zone)
        about["next_renewal"] = next_renewal_sentence(facts["renewal_due"], policy, today)
    return compose(kind, recipient, about | facts, policy)


def greeting_facts(recipient: Recipient, policy: Policy) -> dict[str, Fact]:
    sentences = policy[NoticeSentences]
    greeting = sentences.estate_greeting if recipient.has_died else sentences.greeting
    return {
        "caregiver": recipient.name,
        "greeting": Sentence(greeting if recipient.name else sentences.unnamed_greeting),
    }


def office_facts(office: Office, policy: Policy) -> dict[str, Fact]:
    contact = office.contact
    return {
        "office": office.name,
        "contact": Sentence(policy[NoticeSentences].contact),
        "phone": contact.phone,
        "hours": contact.hours,
        "mailing_address": contact.address_line,
    }


def office_text(office: Office) -> str:
    """Return all that a notice says of an office, for a form's `text_shown`."""
    return "\n".join([office.name, *office.contact])


def reason_facts(agreement: Agreement, status: str, reason: str, policy: Policy) -> dict[str, Fact]:
    """Return the facts that explain a status. After a death, sympathy stands in for a reason."""
    rules, sentences = policy[Reviews], policy[NoticeSentences]
    # An import may give no reason, and a preview may have none yet.
    words = rules.reasons_for(status).get(reason, reason) or rules.statuses[Status(status)]
    if reason == DEATH and agreement.whose_death == WhoseDeath.CHILD:
        return {"reason": words, "why": "", "sympathy": Sentence(sentences.child_died)}
    if reason == DEATH and agreement.caregiver.has_died and agreement.caregiver.name:
        return {"reason": words, "why": "", "sympathy": Sentence(sentences.caregiver_died)}
    return {"reason": words, "why": Sentence(sentences.why) if reason else "", "sympathy": ""}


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


def per_diem_notices(agreement: Agreement, status: str, policy: Policy) -> list[Notice]:
    """Return the notice that must follow any that says payments go on, if there is a per diem."""
    if status != Status.ACTIVE or agreement.per_diem_from is None:
        return []
    return [notice_about(agreement, "per_diem", policy, effective_on=agreement.per_diem_from)]


def status_notice(
    agreement: Agreement, status: str, reason: str, on: date, policy: Policy
) -> Notice:
    """Return the notice that the agreement is suspended, terminated, expired or declined."""
    facts = reason_facts(agreement, status, reason, policy)
    return notice_about(agreement, status, policy, effective_on=on, **facts)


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
