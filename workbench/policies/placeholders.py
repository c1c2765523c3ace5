"""What each placeholder in a notice stands for, and which ones a notice cannot do without."""

from functools import cache

from django.utils.translation import gettext_lazy as _

from deliveries.kinds import COMMON_PLACEHOLDERS, KINDS
from deliveries.policy import PLACEHOLDER, Notices
from workbench.authority.policy import read_toml
from workbench.lazy import StrOrPromise

MEANINGS = {
    "greeting": _("The opening line, with the caregiver's name"),
    "recipient": _("The caregiver's name"),
    "subject": _("The child's name"),
    "programme": _("The program's name"),
    "reference": _("The case number"),
    "effective_on": _("The date when the change takes effect"),
    "due_on": _("The date when the review is due"),
    "completed_on": _("The date when the review was completed"),
    "suspended_on": _("The date when payments stopped"),
    "status": _("The agreement's status"),
    "monthly_amount": _("The monthly amount"),
    "amount_from": _("The date when that amount starts"),
    "previous_amount": _("The monthly amount before the change"),
    "replaced_amount": _("A sentence with the amount before the correction, if it changed"),
    "why": _("A sentence that gives the reason. It is left out after a death."),
    "reason": _("The reason alone"),
    "sympathy": _("Condolences after a death. Otherwise it is left out."),
    "next_renewal": _("A sentence that says when the next renewal is due"),
    "renewal_due": _("The date of the next renewal"),
    "contact": _("A paragraph with the office's phone, hours and address, and the case number"),
    "office": _("The office's name"),
    "phone": _("The office's phone number"),
    "hours": _("The office's hours"),
    "mailing_address": _("The office's mailing address"),
    "agency": _("Your agency's name"),
}
# A family must be told from when, by when and how much.
ESSENTIAL = {"effective_on", "due_on", "monthly_amount", "status"}


def explained(kind: str) -> list[tuple[str, StrOrPromise, bool]]:
    """Return each of a kind's placeholders, with its meaning and whether it is required."""
    known = (*COMMON_PLACEHOLDERS, *KINDS[kind].placeholders)
    return [(name, MEANINGS[name], name in required(kind)) for name in MEANINGS if name in known]


@cache
def required(kind: str) -> set[str]:
    """Return the essential placeholders that the kind's default wording has."""
    default = read_toml(Notices.default_text())[Notices.key]["wording"][kind]
    return ESSENTIAL.intersection(PLACEHOLDER.findall(default["body"]["en"]))
