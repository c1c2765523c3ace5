from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Collate
from django.urls import reverse
from django.utils.translation import gettext

from deliveries.codes import PERSONAL, Medium, Obstacle
from workbench.authority.models import Case, Office, Person, Place, Subject
from workbench.authority.roles import Role
from workbench.authority.standing import Standing
from workbench.database.guards import append_only, guard, kept, revised
from workbench.database.search import ALPHABETICAL, search_index, search_text
from workbench.tables.identifiers import IdentifierKey

BY_NAME = Collate("name", ALPHABETICAL)
ON_HOLD, DISABLED, TEST = Q(safety_hold=True), Q(enabled=False), Q(is_test=True)
BY_LETTER = Q(channel=Medium.LETTER) | Q(consent=False) | Q(address="")
NO_ADDRESS = BY_LETTER & Q(postal_address="")


class Route(NamedTuple):
    channel: str
    address: str
    obstacle: str

    @property
    def fate(self) -> str:
        """Why nothing can go this way, in words, if that is so."""
        return self.obstacle and gettext("Nothing can be sent: %s.") % Obstacle(self.obstacle).label


class Recipient(Subject):
    name = models.CharField(max_length=200, blank=True)
    payee_id = models.CharField(max_length=60, blank=True)
    office = models.ForeignKey(Office, models.PROTECT, related_name="+")
    owner = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    language = models.CharField()
    channel = models.CharField(choices=PERSONAL)
    address = models.CharField(max_length=254, blank=True)
    postal_address = models.TextField(blank=True)
    consent = models.BooleanField(default=False)
    enabled = models.BooleanField(default=True)
    safety_hold = models.BooleanField(default=False)
    is_test = models.BooleanField(default=False)
    epoch = models.PositiveIntegerField(default=1)
    search = search_text("name", "payee_id", "address")

    loaded_with = ("owner", "office")
    revision_field = "epoch"
    # The office through which the person who loaded them deals with them.
    _through: int | None = None

    class Meta:
        indexes = [
            search_index("recipient_search"),
            models.Index(IdentifierKey("payee_id"), name="recipient_payee_key"),
            models.Index(BY_NAME, "id", name="recipient_by_name"),
            models.Index(
                BY_NAME,
                "id",
                condition=ON_HOLD | DISABLED | TEST | NO_ADDRESS,
                name="recipient_flagged",
            ),
            models.Index(
                BY_NAME, "id", condition=Q(channel=Medium.TELEGRAM), name="recipient_on_telegram"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["payee_id"], condition=~Q(payee_id=""), name="payee_id"
            ),
            models.CheckConstraint(
                condition=Q(channel__in=[*dict(PERSONAL)]), name="personal_channel"
            ),
        ]
        triggers = [guard(), kept(), revised("epoch")]

    def __str__(self) -> str:
        return self.name or gettext("Unnamed caregiver")

    def get_absolute_url(self) -> str:
        return reverse("recipient", args=[self.pk])

    @classmethod
    def visible_to(cls, standing: Standing) -> models.QuerySet["Recipient"]:
        ties = Tie.objects.filter(standing.sees_case("case__"), recipient=OuterRef("pk"))
        return cls.objects.filter(Exists(ties))

    @classmethod
    def load(cls, standing: Standing, pk: int) -> Self:
        """Their cases may be in several offices, and the staff of each must be able to act."""
        found = super().load(standing, pk)
        if not standing.covers(found.office_id, Role.SUPERVISOR):
            offices = [found.office_id, *found.cases_for(standing).values_list("office", flat=True)]
            roles = (Role.SUPERVISOR, Role.CASEWORKER)
            covered = (pk for role in roles for pk in offices if standing.covers(pk, role))
            found._through = next(covered, None)
        return found

    @property
    def place(self) -> Place:
        return Place(self._through or self.office_id, self.owner)

    def cases_for(self, standing: Standing) -> models.QuerySet[Case]:
        return Case.visible_to(standing).filter(pk__in=self.ties.values("case")).order_by("pk")

    @property
    def route(self) -> Route:
        """How a notice reaches them now. Without consent it goes by letter."""
        if self.channel != Medium.LETTER and self.consent and self.address:
            channel, address = self.channel, self.address
        else:
            channel, address = Medium.LETTER, self.postal_address
        obstacles = {
            Obstacle.SAFETY_HOLD: self.safety_hold,
            Obstacle.DISABLED: not self.enabled,
            Obstacle.NO_ADDRESS: not address,
        }
        return Route(channel, address, next((why for why, holds in obstacles.items() if holds), ""))


class Tie(Subject):
    """A case that a recipient has, or once had, a part in. They are seen only through one."""

    recipient = models.ForeignKey(Recipient, models.PROTECT, db_index=False, related_name="ties")
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")

    loaded_with = ("recipient__owner", "case__owner")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recipient", "case"], name="one_tie")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.recipient}, {self.case}"

    def get_absolute_url(self) -> str:
        return reverse("recipient", args=[self.recipient_id])

    @classmethod
    def visible_to(cls, standing: Standing) -> models.QuerySet["Tie"]:
        return cls.objects.filter(standing.sees_case("case__"))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        cls.lock_ends(cls.objects.filter(pk__in=ids))

    @staticmethod
    def lock_ends(rows: models.QuerySet[Any]) -> None:
        """The cases and then the recipients of rows that never change either."""
        Case.lock(rows.values("case"))
        Recipient.lock(rows.values("recipient"))

    @property
    def place(self) -> Place:
        return self.case.place
