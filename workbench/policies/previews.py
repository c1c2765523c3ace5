"""What a version's pages show: what differs, its effects, and sample notices."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from difflib import unified_diff
from typing import Any

from deliveries.kinds import KIND_LABELS, KINDS
from deliveries.labels import language_name
from deliveries.notices import Fact, Notice, Sentence, compose
from deliveries.policy import Notices
from deliveries.recipients.models import Recipient
from reviews.agreements.notices.wording import (
    NoticeSentences,
    greeting_facts,
    next_renewal_sentence,
    office_facts,
    replaced_amount_sentence,
)
from reviews.agreements.policy import Reviews
from reviews.codes import Status
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.models import Office, PolicyVersion
from workbench.authority.policy import Policy
from workbench.policies import effects, queries
from workbench.policies.queries import VersionStatus
from workbench.ui.offers import offer

RECIPIENT = {"en": "Sample Caregiver", "ko": "예시 보호자", "es": "Persona de Ejemplo"}
CHILD = {"en": "Sample Child", "ko": "예시 아동", "es": "Menor de Ejemplo"}
OFFICE = {"en": "Sample County", "ko": "예시 사무소", "es": "Condado de Ejemplo"}
CONTACT = Office(phone="(202) 555-0100", mailing_address="1 Example Street", hours="8:00-4:30")


def version_context(access: AccessContext, version: PolicyVersion) -> dict[str, Any]:
    """Return the context of a version's page, which is also the page that publishes it."""
    status = queries.statuses(access)[version.pk]
    context: dict[str, Any] = {"version": version, "status": status, "offers": []}
    if parent := PolicyVersion.visible_to(access).filter(pk=version.parent_id or 0).first():
        # Each line is a sign and a text. The sign @ marks lines that are left out.
        lines = unified_diff(parent.text.split("\n"), version.text.split("\n"))
        context["difference"] = [(line[0], line[1:]) for line in lines][3:]
    if status != VersionStatus.IN_FORCE:
        context["offers"].append(offer(access, "policy.revise", version))
    if status == VersionStatus.PROPOSED:
        new = queries.as_policy(version)
        before, after = access.policy[Notices].wording, new[Notices].wording
        reworded = [kind for kind in after if after[kind] != before[kind]]
        context["offers"].append(offer(access, "policy.withdraw", version))
        context["effects"] = [*effects.reversals(access, version), *effects.of_policy(access, new)]
        context["candidates"] = effects.sweep_candidates(access, new)
        context["reworded"] = sample_notices(new, access.today, reworded)
    return context


def draft_context(access: AccessContext) -> dict[str, Any]:
    """Return this person's unpublished proposals, of which the pages that edit texts tell them."""
    return {
        "draft": queries.own_open_proposal(access),
        "overtaken": queries.own_overtaken_proposal(access),
    }


def sample_notices(policy: Policy, today: date, kinds: Iterable[str]) -> list[tuple[Any, ...]]:
    """Return each kind, its label, and its notice to a made-up caregiver in every language."""

    def in_language(kind: str, language: str) -> tuple[str, str, Notice]:
        return (
            language,
            language_name(language, policy),
            sample_notice(kind, language, policy, today),
        )

    languages = policy.agency.languages
    return [
        (kind, KIND_LABELS[kind], [in_language(kind, each) for each in languages]) for kind in kinds
    ]


def sample_notice(kind: str, language: str, policy: Policy, today: date) -> Notice:
    reviews = policy[Reviews]
    reasons = reviews.reasons_for(kind if kind in Status.values else Status.SUSPENDED)
    to = Recipient(name=RECIPIENT.get(language, RECIPIENT["en"]), language=language)
    known: dict[str, Fact] = {
        **greeting_facts(to, policy),
        **office_facts(CONTACT, policy),
        "reference": "A-0001",
        "subject": CHILD,
        "office": OFFICE,
        "programme": next(iter(reviews.programmes.values())).name,
        "reason": next(iter(reasons.values()), ""),
        "why": Sentence(policy[NoticeSentences].why),
        "sympathy": "",
        "status": reviews.statuses[Status.ACTIVE],
        "monthly_amount": Decimal(1250),
        "previous_amount": Decimal(1100),
        "renewal_due": add_months(today, 12),
        "next_renewal": next_renewal_sentence(add_months(today, 12), policy, today),
        "replaced_amount": replaced_amount_sentence(Decimal(1100), policy),
    }
    # The other placeholders are all dates.
    facts = dict.fromkeys(KINDS[kind].placeholders, today) | known
    return compose(kind, to, facts, policy)
