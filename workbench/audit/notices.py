"""The notices of a decision, and whether they reached the family."""

from collections.abc import Collection, Sequence

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import POSSIBLE_REPEAT, DeliveryState, FindingResult
from deliveries.ledger.queries import RECEIPTED
from workbench.journal.models import Entry


class FamilyInformed(TextChoices):
    """Whether a family got a notice. With several copies, the first that applies to any wins."""

    YES = "yes", _("Yes, the family was told")
    NOT_YET = "not_yet", _("Not yet: the notice is on its way")
    UNKNOWN = "unknown", _("Not known: the notice may have arrived")
    NO = "no", _("No: the notice did not reach the family")
    NO_NOTICE = "no_notice", _("No notice was sent from here")

    @property
    def tone(self) -> str:
        return {"yes": "good", "not_yet": "info", "no": "bad"}.get(self.value, "warn")


def notices_of(entry: Entry, kinds: Collection[str] | None = None) -> list[AnnotatedDelivery]:
    """Return the notices prepared in the entry's transaction and their reissues, oldest first."""
    found: dict[int | None, AnnotatedDelivery] = {}
    since = AnnotatedDelivery.objects.filter(case=entry.case_id, prepared_at__gte=entry.at)
    if kinds is not None:
        since = since.filter(kind__in=kinds)
    for row in since.exclude(recipient=None).select_related("recipient").order_by("pk"):
        if row.prepared_at == entry.at or row.predecessor_id in found:
            found[row.pk] = row
    return list(found.values())


def informed_by(copies: Sequence[AnnotatedDelivery]) -> FamilyInformed:
    return min(
        map(_informed_by_one, copies),
        key=list(FamilyInformed).index,
        default=FamilyInformed.NO_NOTICE,
    )


def _informed_by_one(copy: AnnotatedDelivery) -> FamilyInformed:
    if copy.outcome in (FindingResult.ARRIVED, *RECEIPTED):
        return FamilyInformed.YES
    if copy.outcome in (DeliveryState.PREPARED, DeliveryState.SENDING):
        return FamilyInformed.NOT_YET
    if copy.outcome == POSSIBLE_REPEAT:  # The same notice may have gone before the restore.
        return FamilyInformed.UNKNOWN
    return (
        FamilyInformed.UNKNOWN
        if copy.outcome == DeliveryState.UNKNOWN and not copy.late_state
        else FamilyInformed.NO
    )
