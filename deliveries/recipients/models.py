from functools import reduce
from operator import or_
from typing import Any, NamedTuple, Self

from django.db import models
from django.db.models import Exists, Func, OuterRef, Q
from django.db.models.functions import Collate, Lower
from django.db.models.lookups import Exact
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS, ChannelName, Obstacle
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, Person, Place, Subject
from workbench.authority.models.subjects import IdsOrQuery
from workbench.authority.roles import Role
from workbench.database.cases import first_match, matches
from workbench.database.guards import append_only, guard, kept, revised
from workbench.database.search import ALPHABETICAL, search_index, search_text
from workbench.tables.identifiers import IdentifierKey, identifier_key


class Death(models.TextChoices):
    """What is known of a death, and so who is written to. It is blank for the living."""

    ESTATE = "estate", _("Died; notices go to their estate")
    NOBODY = "nobody", _("Died; notices go to nobody")
    UNCLEAR = "unclear", _("They may have died. A supervisor must say whether they did.")


DIED = (Death.ESTATE, Death.NOBODY)


class BlockCause(models.TextChoices):
    """Why an address is blocked."""

    WITHDRAWAL = "withdrawal"
    HOLD = "hold"
    BOUNCE = "bounce"
    RETURN = "return"


class PostalKey(Func):
    """A postal address without its case, punctuation and spacing, except between two numbers.

    It is null for a text with no digit, so that "Unknown" or a town's name links no two families.
    """

    template = (
        "substring(regexp_replace(regexp_replace(lower(%(expressions)s), '[[:space:],.#]+', ' ', "
        "'g'), '(?<![0-9]) | (?![0-9])', '', 'g') from '.*[0-9].*')"
    )
    output_field = models.TextField()


# The values of `Delivery.role` for a notice to the person, and for one to their estate.
CAREGIVER, ESTATE = "caregiver", "estate"
ADDRESS_KEY, POSTAL_KEY = Lower("address"), PostalKey("postal_address")
BY_NAME = Collate("name", ALPHABETICAL)
ON_HOLD, DISABLED, TEST = Q(safety_hold=True), Q(enabled=False), Q(is_test=True)
DEATH_ON_RECORD = ~Q(death="")
BY_LETTER = (
    Q(channel=ChannelName.LETTER)
    | Q(consent=False)
    | Q(address="")
    | Q(bounced=True)
    | DEATH_ON_RECORD
)
NO_ADDRESS = BY_LETTER & (Q(postal_address="") | Q(returned=True))
FAILED = Q(bounced=True) | Q(returned=True)
# What stops every notice to a recipient, whatever their addresses are. The first that fits counts.
STOPS: dict[str, Q] = {
    Obstacle.SAFETY_HOLD: ON_HOLD,
    Obstacle.DIED: Q(death=Death.NOBODY),
    Obstacle.DEATH_UNCLEAR: Q(death=Death.UNCLEAR),
    Obstacle.DISABLED: DISABLED,
}
IS_STOPPED = reduce(or_, STOPS.values())


class Route(NamedTuple):
    """The channel and address by which a recipient is reached, and any obstacle to that."""

    channel: str
    address: str
    obstacle: str

    @property
    def problem(self) -> str:
        """Return a sentence that says why nothing can be sent, or a blank."""
        return self.obstacle and gettext("Nothing can be sent: %s.") % Obstacle(self.obstacle).label


class Recipient(Subject):
    """A person who is written to. Each change adds one to `epoch`, which a notice records."""

    name = models.CharField(max_length=200, blank=True)
    payee_id = models.CharField(max_length=60, blank=True)
    office = models.ForeignKey(Office, models.PROTECT, related_name="+")
    owner = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    language = models.CharField()
    channel = models.CharField(choices=RECIPIENT_CHANNELS)
    address = models.CharField(max_length=254, blank=True)
    postal_address = models.TextField(blank=True)
    consent = models.BooleanField(default=False)
    enabled = models.BooleanField(default=True)
    safety_hold = models.BooleanField(default=False)
    is_test = models.BooleanField(default=False)
    bounced = models.BooleanField(default=False, db_default=False)
    returned = models.BooleanField(default=False, db_default=False)
    death = models.CharField(choices=Death, blank=True, default="", db_default="")
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, related_name="+"
    )
    epoch = models.PositiveIntegerField(default=1)
    search = search_text("name", "payee_id", "address")

    loaded_with = ("owner", "office")
    revision_field = "epoch"
    # The office through which the reader has authority over them, if it is not their own.
    _acting_office_id: int | None = None
    url_name = "recipient"

    class Meta:
        indexes = [
            search_index("recipient_search"),
            models.Index(IdentifierKey("payee_id"), name="recipient_payee_key"),
            models.Index(BY_NAME, "id", name="recipient_by_name"),
            models.Index(ADDRESS_KEY, name="recipient_by_address"),
            models.Index(POSTAL_KEY, name="recipient_by_postal_address"),
            models.Index(
                BY_NAME,
                "id",
                condition=ON_HOLD | DISABLED | TEST | NO_ADDRESS | FAILED | DEATH_ON_RECORD,
                name="recipient_flagged",
            ),
            models.Index(
                BY_NAME,
                "id",
                condition=Q(channel=ChannelName.TELEGRAM),
                name="recipient_on_telegram",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["payee_id"], condition=~Q(payee_id=""), name="payee_id"
            ),
            models.CheckConstraint(
                condition=Q(channel__in=[*dict(RECIPIENT_CHANNELS)]), name="personal_channel"
            ),
        ]
        triggers = [guard(), kept(), revised("epoch")]

    def __str__(self) -> str:
        return self.name or gettext("Unnamed caregiver")

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Recipient"]:
        ties = Tie.objects.filter(access.sees_case("case__"), recipient=OuterRef("pk"))
        return cls.objects.filter(Exists(ties))

    @classmethod
    def load(cls, access: AccessContext, pk: int) -> Self:
        """Load a recipient, and note an office through which the reader may act on them.

        Their cases may be in several offices, and the staff of each must be able to act.
        """
        found = super().load(access, pk)
        if not access.covers(found.office_id, Role.SUPERVISOR):
            offices = [found.office_id, *found.cases_for(access).values_list("office", flat=True)]
            roles = (Role.SUPERVISOR, Role.CASEWORKER)
            covered = (pk for role in roles for pk in offices if access.covers(pk, role))
            found._acting_office_id = next(covered, None)
        return found

    @staticmethod
    def has_payee_id(text: str) -> Q:
        """Return the filter for whoever has this payee id, however either was typed."""
        return Q(Exact(IdentifierKey("payee_id"), identifier_key(text)))

    @property
    def place(self) -> Place:
        return Place(self._acting_office_id or self.office_id, self.owner)

    def cases_for(self, access: AccessContext) -> models.QuerySet[Case]:
        return Case.visible_to(access).filter(pk__in=self.ties.values("case")).order_by("pk")

    @property
    def has_died(self) -> bool:
        return self.death in DIED

    @property
    def role(self) -> str:
        return ESTATE if self.has_died else CAREGIVER

    def addressee(self, language: str | None = None) -> str:
        """Return the name that a notice and its envelope carry, in the reader's language."""
        if not self.has_died:
            return self.name
        with translation.override(language or translation.get_language()):
            return gettext("Estate of %s") % self

    def wrong_addressee(self, role: str) -> str:
        """Return the obstacle to text that was written before a death was recorded or undone."""
        if (role == ESTATE) == self.has_died:
            return ""
        return Obstacle.DIED if self.has_died else Obstacle.ALIVE

    @property
    def route(self) -> Route:
        """Return how a notice reaches them now."""
        obstacle = first_match(STOPS, self, default="")
        if not matches(BY_LETTER, self):
            return Route(self.channel, self.address, obstacle)
        if not obstacle and matches(NO_ADDRESS, self):
            obstacle = Obstacle.RETURNED if self.postal_address else Obstacle.NO_ADDRESS
        return Route(ChannelName.LETTER, self.postal_address, obstacle)


class AddressBlock(models.Model):
    """A reason not to write to an address, which applies to every record that has or gets it.

    Lifting a block deletes it. The journal has its history, on each record that it changed.
    """

    cause = models.CharField(choices=BlockCause)
    key = models.TextField(help_text="The address, as `ADDRESS_KEY` or `POSTAL_KEY`.")
    recipient = models.ForeignKey(
        Recipient, models.PROTECT, related_name="blocks", help_text="The record it was placed on."
    )
    delivery = models.ForeignKey(
        "deliveries.Delivery",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The notice that bounced or came back.",
    )

    class Meta:
        indexes = [models.Index(fields=["key", "cause"], name="block_by_address")]
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.cause}: {self.key}"


class Tie(Subject):
    """A link from a recipient to a present or past case, through which staff may see them."""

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
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Tie"]:
        return cls.objects.filter(access.sees_case("case__"))

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        cls.lock_cases_and_recipients(cls.objects.filter(pk__in=ids))

    @staticmethod
    def lock_cases_and_recipients(rows: models.QuerySet[Any]) -> None:
        """Lock the cases and then the recipients of rows in which neither can change."""
        Case.lock(rows.values("case"))
        Recipient.lock(rows.values("recipient"))

    @property
    def place(self) -> Place:
        return self.case.place
