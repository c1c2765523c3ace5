"""These queries show finance what was paid after a backup, and what is still due."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Upper

from cutover.restore.models import Restore
from reviews.payments.blockers import ADMITTED, ON_ITS_WAY
from reviews.payments.codes import PaymentState
from reviews.payments.models import Disbursement, Payment
from reviews.payments.queries import Sums, sum_of
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.journal.queries import history

STILL_DUE = Q(state=PaymentState.DUE) & ~ADMITTED


class PaymentTotals(NamedTuple):
    recorded: Sums
    unmatched: Sums
    on_its_way: Sums
    due: Sums


def of_past_months(access: AccessContext) -> QuerySet[Payment]:
    return Payment.visible_to(access).filter(month__lt=access.today.replace(day=1))


def hidden_references(access: AccessContext) -> QuerySet[Case, str]:
    """Return the references of restricted cases that they may not see, in capitals.

    These readers cover the whole agency, so only a restriction can hide a case from them.
    """
    restricted = Case.objects.filter(restricted=True)
    hidden = restricted.exclude(pk__in=restricted.filter(access.sees_case()))
    return hidden.values_list(Upper("reference"), flat=True)


def disbursements(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """Return what was recorded as paid since the backup.

    A hidden case's are left out, except for whoever listed it, to whom the gap would reveal it.
    """
    own_entries = history(*restore.key).filter(actor=access.person)
    stored = (entry.facts.get("after", {}).get("stored", {}) for entry in own_entries)
    listed = [name for each in stored for name in each.get("unseen", ())]
    recorded = Disbursement.objects.filter(origin=restore.origin).alias(name=Upper("reference"))
    return recorded.filter(~Q(name__in=hidden_references(access)) | Q(name__in=listed))


def unmatched(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """Return the disbursements that match no case they can see. A hidden case looks absent."""
    seen = Case.objects.filter(access.sees_case()).alias(name=Upper("reference"))
    matching = seen.filter(name=Upper(OuterRef("reference")))
    return disbursements(restore, access).filter(~Exists(matching))


def figures(restore: Restore, access: AccessContext) -> PaymentTotals:
    payments = of_past_months(access)
    return PaymentTotals(
        recorded=sum_of(disbursements(restore, access)),
        unmatched=sum_of(unmatched(restore, access)),
        on_its_way=sum_of(payments.filter(ON_ITS_WAY)),
        due=sum_of(payments.filter(STILL_DUE)),
    )
