"""Which actions an agreement's page shows, and where."""

from contextlib import suppress
from typing import NamedTuple, cast

from reviews.agreements import rules
from reviews.agreements.base import AgreementAction
from reviews.agreements.models import Agreement
from reviews.codes import Status
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict
from workbench.ui.offers import Offer, offer

OFTEN = ("decline", "amend", "assign")
SELDOM = (
    *("suspend", "terminate", "expire", "change_caregiver", "record_per_diem", "transfer"),
    *("restrict", "lift_restriction", "correct_status", "correct_terms"),
)


class Menu(NamedTuple):
    buttons: list[Offer]
    more: list[Offer]  # Those that are available, then those that are not.


def menu_for(access: AccessContext, agreement: Agreement) -> Menu:
    """What makes no sense for it is left out. Anything else that is unavailable says why."""
    often, seldom = ([f"agreement.{name}" for name in names] for names in (OFTEN, SELDOM))
    with suppress(Conflict):
        often.insert(0, rules.action_to_start(agreement))
    senseless = {
        "agreement.suspend": agreement.status == Status.SUSPENDED,
        "agreement.lift_restriction": not agreement.case.restricted,
        "agreement.record_per_diem": not rules.has_to_do_with_per_diem(agreement, access),
    }
    offers = [offer(access, code, agreement) for code in often + seldom if not senseless.get(code)]
    offers = [o for o in offers if agreement.status in cast(AgreementAction, o.action).statuses]
    tie = agreement.caregiver.ties.get(case=agreement.case)
    tie.case = agreement.case
    offers.append(offer(access, "message.write", tie))
    buttons = [each for each in offers if each.action.code in often and not each.refusal]
    more = [each for each in offers if each not in buttons]
    return Menu(buttons, sorted(more, key=lambda each: each.refusal is not None))
