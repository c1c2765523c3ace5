"""Where finance stands with one restore."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Upper

from cutover.restore.models import Restore
from reviews.payments.codes import State
from reviews.payments.models import Outlay, Payment
from reviews.payments.queries import ADMITTED, ON_ITS_WAY, Sums, sum_of
from workbench.authority.models import Case
from workbench.authority.standing import Standing

STILL_DUE = Q(state=State.DUE) & ~ADMITTED


class Figures(NamedTuple):
    recorded: Sums
    unmatched: Sums
    on_its_way: Sums
    due: Sums


def could_have_gone(standing: Standing) -> QuerySet[Payment]:
    return Payment.visible_to(standing).filter(month__lt=standing.today.replace(day=1))


def unmatched(restore: Restore, standing: Standing) -> QuerySet[Outlay]:
    """A case that they may not see is listed as one that is not here, so as not to betray it."""
    seen = Case.objects.filter(standing.sees_case()).alias(name=Upper("reference"))
    its = seen.filter(name=Upper(OuterRef("reference")))
    return Outlay.objects.filter(~Exists(its), origin=restore.origin)


def figures(restore: Restore, standing: Standing) -> Figures:
    payments = could_have_gone(standing)
    return Figures(
        recorded=sum_of(Outlay.objects.filter(origin=restore.origin)),
        unmatched=sum_of(unmatched(restore, standing)),
        on_its_way=sum_of(payments.filter(ON_ITS_WAY)),
        due=sum_of(payments.filter(STILL_DUE)),
    )
