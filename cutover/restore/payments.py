"""Where finance stands with one restore."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Upper

from cutover.restore.models import Restore
from reviews.payments.codes import PaymentState
from reviews.payments.models import Disbursement, Payment
from reviews.payments.queries import ADMITTED, ON_ITS_WAY, Sums, sum_of
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.journal.queries import history

STILL_DUE = Q(state=PaymentState.DUE) & ~ADMITTED


class Figures(NamedTuple):
    recorded: Sums
    unmatched: Sums
    on_its_way: Sums
    due: Sums


def could_have_gone(access: AccessContext) -> QuerySet[Payment]:
    return Payment.visible_to(access).filter(month__lt=access.today.replace(day=1))


def hidden_references(access: AccessContext) -> QuerySet[Case, str]:
    """In capitals. These readers cover the whole agency, so only a restriction hides a case."""
    restricted = Case.objects.filter(restricted=True)
    hidden = restricted.exclude(pk__in=restricted.filter(access.sees_case()))
    return hidden.values_list(Upper("reference"), flat=True)


def outlays(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """A hidden case's are left out, but not for whoever listed it: the gap would betray it."""
    own = history(*restore.key).filter(actor=access.person)
    stored = (entry.facts.get("after", {}).get("stored", {}) for entry in own)
    listed = [name for each in stored for name in each.get("unseen", ())]
    recorded = Disbursement.objects.filter(origin=restore.origin).alias(name=Upper("reference"))
    return recorded.filter(~Q(name__in=hidden_references(access)) | Q(name__in=listed))


def unmatched(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """A hidden case that they listed looks like one that is not here."""
    seen = Case.objects.filter(access.sees_case()).alias(name=Upper("reference"))
    its = seen.filter(name=Upper(OuterRef("reference")))
    return outlays(restore, access).filter(~Exists(its))


def figures(restore: Restore, access: AccessContext) -> Figures:
    payments = could_have_gone(access)
    return Figures(
        recorded=sum_of(outlays(restore, access)),
        unmatched=sum_of(unmatched(restore, access)),
        on_its_way=sum_of(payments.filter(ON_ITS_WAY)),
        due=sum_of(payments.filter(STILL_DUE)),
    )
