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
from workbench.journal.queries import history

STILL_DUE = Q(state=State.DUE) & ~ADMITTED


class Figures(NamedTuple):
    recorded: Sums
    unmatched: Sums
    on_its_way: Sums
    due: Sums


def could_have_gone(standing: Standing) -> QuerySet[Payment]:
    return Payment.visible_to(standing).filter(month__lt=standing.today.replace(day=1))


def hidden_references(standing: Standing) -> QuerySet[Case, str]:
    """In capitals. These readers cover the whole agency, so only a restriction hides a case."""
    restricted = Case.objects.filter(restricted=True)
    hidden = restricted.exclude(pk__in=restricted.filter(standing.sees_case()))
    return hidden.values_list(Upper("reference"), flat=True)


def outlays(restore: Restore, standing: Standing) -> QuerySet[Outlay]:
    """A hidden case's are left out, but not for whoever listed it: the gap would betray it."""
    own = history(*restore.key).filter(actor=standing.person)
    stored = (entry.facts.get("after", {}).get("stored", {}) for entry in own)
    listed = [name for each in stored for name in each.get("unseen", ())]
    recorded = Outlay.objects.filter(origin=restore.origin).alias(name=Upper("reference"))
    return recorded.filter(~Q(name__in=hidden_references(standing)) | Q(name__in=listed))


def unmatched(restore: Restore, standing: Standing) -> QuerySet[Outlay]:
    """A hidden case that they listed looks like one that is not here."""
    seen = Case.objects.filter(standing.sees_case()).alias(name=Upper("reference"))
    its = seen.filter(name=Upper(OuterRef("reference")))
    return outlays(restore, standing).filter(~Exists(its))


def figures(restore: Restore, standing: Standing) -> Figures:
    payments = could_have_gone(standing)
    return Figures(
        recorded=sum_of(outlays(restore, standing)),
        unmatched=sum_of(unmatched(restore, standing)),
        on_its_way=sum_of(payments.filter(ON_ITS_WAY)),
        due=sum_of(payments.filter(STILL_DUE)),
    )
