"""Whether a family was told of a decision."""

from collections.abc import Collection, Sequence

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import POSSIBLE_REPEAT, DeliveryState, FindingResult
from deliveries.ledger.queries import RECEIPTED
from workbench.journal.models import Entry


class Told(TextChoices):
    """With several copies, the first of these that any has is the answer."""

    YES = "yes", _("Yes, the family was told")
    NOT_YET = "not_yet", _("Not yet: the notice is on its way")
    UNKNOWN = "unknown", _("Not known: the notice may have arrived")
    NO = "no", _("No: the notice did not reach the family")
    NO_NOTICE = "no_notice", _("No notice was sent from here")

    @property
    def tone(self) -> str:
        return {"yes": "good", "not_yet": "info", "no": "bad"}.get(self.value, "warn")


def notices_of(entry: Entry, kinds: Collection[str] | None = None) -> list[AnnotatedDelivery]:
    """Those prepared in the entry's own transaction, and their reissues, oldest first."""
    found: dict[int | None, AnnotatedDelivery] = {}
    since = AnnotatedDelivery.objects.filter(case=entry.case_id, prepared_at__gte=entry.at)
    if kinds is not None:
        since = since.filter(kind__in=kinds)
    for row in since.exclude(recipient=None).select_related("recipient").order_by("pk"):
        if row.prepared_at == entry.at or row.predecessor_id in found:
            found[row.pk] = row
    return list(found.values())


def told_by(copies: Sequence[AnnotatedDelivery]) -> Told:
    return min(map(_told_by, copies), key=list(Told).index, default=Told.NO_NOTICE)


def _told_by(copy: AnnotatedDelivery) -> Told:
    if copy.outcome in (FindingResult.ARRIVED, *RECEIPTED):
        return Told.YES
    if copy.outcome in (DeliveryState.PREPARED, DeliveryState.SENDING):
        return Told.NOT_YET
    if copy.outcome == POSSIBLE_REPEAT:  # The same notice may have gone before the restore.
        return Told.UNKNOWN
    return (
        Told.UNKNOWN if copy.outcome == DeliveryState.UNKNOWN and not copy.late_state else Told.NO
    )
