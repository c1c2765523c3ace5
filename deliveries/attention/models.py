"""What people record about ledger rows. None of it changes the rows themselves."""

from typing import Any, ClassVar

from django.db import models
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext

from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger.models import LATER_FACTS, Delivery
from workbench.authority.models import Person
from workbench.authority.models.subjects import IdsOrQuery
from workbench.database.guards import append_only, guard


class DeliveryFinding(models.Model):
    """A person's record, from outside evidence, of whether a message arrived."""

    delivery = models.ForeignKey(Delivery, models.PROTECT, related_name="findings")
    newest_issue = models.ForeignKey(
        Delivery,
        models.PROTECT,
        related_name="+",
        help_text="The row itself or, if it had been reissued, the last row with its words.",
    )
    arrived = models.BooleanField()
    evidence = models.TextField()
    found_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    found_at = models.DateTimeField()

    class Meta:
        db_table = "attention_finding"
        constraints = [
            models.CheckConstraint(condition=~Q(evidence=""), name="finding_has_evidence")
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return gettext("It arrived") if self.arrived else gettext("It did not arrive")


class Closure(models.Model):
    """A record that a row needs nothing more. A later finding of loss reopens the row."""

    delivery = models.ForeignKey(Delivery, models.PROTECT, db_index=False, related_name="closures")
    last_finding = models.BigIntegerField(help_text="The id of its newest finding then, or 0.")
    reason = models.TextField()
    closed_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    closed_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["delivery", "last_finding"], name="closed_once")
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.reason


def closed() -> Exists:
    """Match the closed rows, unless they or an earlier issue were later found to be lost."""
    since = DeliveryFinding.objects.filter(
        newest_issue=OuterRef("delivery"), arrived=False, pk__gt=OuterRef("last_finding")
    )
    return Exists(Closure.objects.filter(~Exists(since), delivery=OuterRef("pk")))


def may_repeat() -> Q:
    """Match the rows that are held as possible repeats, and await a supervisor's choice."""
    return Q(~closed(), state=DeliveryState.CANCELLED, obstacle=Obstacle.RESTORED, successor=None)


class AnnotatedDeliveryManager(models.Manager["AnnotatedDelivery"]):
    def get_queryset(self) -> models.QuerySet["AnnotatedDelivery"]:
        relevant = Q(delivery=OuterRef("pk")) | Q(newest_issue=OuterRef("pk"))
        newest = DeliveryFinding.objects.filter(relevant).order_by("-pk").values("pk")[:1]
        annotations = {
            "last_finding": Coalesce(Subquery(newest), 0, output_field=models.BigIntegerField()),
            "reissued_as": F("successor"),
            "is_closed": closed(),
            "may_repeat": may_repeat(),
        }
        return super().get_queryset().annotate(**LATER_FACTS, **annotations)


class AnnotatedDelivery(Delivery):
    """A ledger row with its findings, closure and reissue, all read in one statement."""

    last_finding: int
    reissued_as: int | None
    is_closed: bool
    may_repeat: bool

    objects: ClassVar[AnnotatedDeliveryManager] = AnnotatedDeliveryManager()

    loaded_with: ClassVar[Any] = (*Delivery.loaded_with, "recipient__owner")
    revision_field = "version"

    class Meta:
        proxy = True

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        Delivery.lock(ids)

    @property
    def key(self) -> tuple[str, int]:
        return "delivery", self.pk

    def newest_issue(self) -> int:
        """Lock each reissue of this locked row, and return the id of the last, or its own."""
        pk, later = self.pk, self.reissued_as
        while later:
            Delivery.lock([later])
            pk, later = Delivery.objects.values_list("pk", "successor").get(pk=later)
        return pk

    @property
    def version(self) -> str:
        """Return the value that a form pins, which changes with any of the annotations."""
        annotations = (self.last_finding, self.late_state, self.reissued_as, self.is_closed)
        return f"{self.state} {annotations}"
