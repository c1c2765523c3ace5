from django.db import models

from cutover.releases.models import Release
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from workbench.authority.models import Person
from workbench.database.guards import guard, kept, only_moves


class Alert(models.Model):
    """One email about one overdue checkpoint. It commits as unknown before the call is made."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="alerts", db_index=False)
    checkpoint_at = models.DateTimeField()
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(choices=DeliveryState, default=DeliveryState.UNKNOWN)
    reply = models.TextField(blank=True)

    TONES = Delivery.TONES

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["release", "checkpoint_at", "person"], name="alerted_once"
            )
        ]
        triggers = [
            guard(),
            kept(),
            only_moves(
                "state",
                {
                    DeliveryState.UNKNOWN: [
                        DeliveryState.UNKNOWN,
                        DeliveryState.DELIVERED,
                        DeliveryState.REFUSED,
                    ]
                },
            ),
        ]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.person_id}"
