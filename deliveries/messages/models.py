import json

import pgtrigger
from django.db import models
from django.db.models import F, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.codes import MESSAGE_KIND
from deliveries.codes import OUTCOMES as DELIVERY_OUTCOMES
from deliveries.ledger import queries as ledger
from deliveries.ledger.models import Delivery
from deliveries.notices import Notice
from deliveries.recipients.models import Recipient, Tie
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person, Place, Subject
from workbench.authority.models.subjects import IdsOrQuery
from workbench.authority.tokens import digest
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.database.search import search_index, search_text
from workbench.lazy import StrOrPromise

MUTABLE_FIELDS = ("state", "newest", "approved_by", "changed_at")
# This filters `Message` or `Tie`. A former caregiver keeps their tie, but is not written to.
TO_CAREGIVER = Q(case__agreement__caregiver=F("recipient"))


class MessageState(models.TextChoices):
    """The state of a message's newest revision."""

    WRITTEN = "written", _("Awaiting approval")
    HELD = "held", _("Held")
    APPROVED = "approved", _("Approved")
    ISSUED = "issued", _("Queued for sending")  # The ledger has it, and says whether it arrived.


# The only way from issued back to approved is through a new revision, so one is sent once.
TRANSITIONS: dict[str, list[MessageState]] = {
    MessageState.WRITTEN: [MessageState.WRITTEN, MessageState.HELD, MessageState.APPROVED],
    MessageState.HELD: [MessageState.WRITTEN, MessageState.HELD],
    MessageState.APPROVED: [MessageState.WRITTEN, MessageState.HELD, MessageState.ISSUED],
    MessageState.ISSUED: [MessageState.WRITTEN, MessageState.HELD],
}


class RevisionKind(models.TextChoices):
    """The action that made a revision. Each value is that action's code."""

    WRITE = "message.write", _("Written")
    EDIT = "message.edit", _("Edited")
    HOLD = "message.hold", _("Held")
    RELEASE = "message.release", pgettext_lazy("message", "Released")


OUTCOMES = dict(MessageState.choices) | DELIVERY_OUTCOMES


class Message(Subject):
    """Text that staff write to a recipient about one case, which decides who may see it."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    recipient = models.ForeignKey(Recipient, models.PROTECT, related_name="+")
    newest = models.ForeignKey("Revision", models.PROTECT, related_name="+")
    state = models.CharField(choices=MessageState, default=MessageState.WRITTEN)
    approved_by = models.ForeignKey(
        Person, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    changed_at = models.DateTimeField()
    revision = models.PositiveIntegerField(default=1)

    outcome: str  # Annotated by `listed`.

    loaded_with = ("case__owner", "recipient__owner", "newest__author", "approved_by")
    TONES = {"written": "info", "held": "warn", "approved": "good", **Delivery.TONES}
    url_name = "message"

    class Meta:
        indexes = [
            models.Index(
                fields=["state", "id"],
                condition=~Q(state=MessageState.ISSUED),
                name="message_unissued",
            ),
            models.Index(fields=["changed_at", "id"], name="message_by_change"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(state__in=[MessageState.APPROVED, MessageState.ISSUED])
                ^ Q(approved_by__isnull=True),
                name="message_names_approver",
            )
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves("state", TRANSITIONS),
            pgtrigger.ReadOnly(name="addressed_once", fields=["case", "recipient"]),
        ]

    def __str__(self) -> str:
        return f"{self.case}: {self.newest.subject}"

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Message"]:
        return cls.objects.filter(access.sees_case("case__"))

    @classmethod
    def listed(cls, access: AccessContext) -> models.QuerySet["Message"]:
        """Return the visible messages, each with its `outcome`.

        That is its state or, once it is issued, the outcome of its newest delivery.
        """
        copies = Delivery.objects.filter(
            recipient=OuterRef("recipient"), template_digest=OuterRef("newest__digest")
        )
        newest = Subquery(ledger.with_outcome(copies).order_by("-pk").values("outcome_now")[:1])
        issued = models.Case(When(state=MessageState.ISSUED, then=newest))
        outcome = Coalesce(issued, F("state"))
        return cls.visible_to(access).annotate(outcome=outcome)  # type: ignore[no-redef]

    def get_outcome_display(self) -> StrOrPromise:
        return OUTCOMES[self.outcome]

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        """Lock the cases and recipients. A claim locks the recipient, so it waits for a hold."""
        Tie.lock_cases_and_recipients(cls.objects.filter(pk__in=ids))

    @property
    def place(self) -> Place:
        return Place(self.case.office_id, self.recipient.owner, self.case)

    @property
    def is_approved(self) -> bool:
        return self.approved_by_id is not None

    @property
    def is_note(self) -> bool:
        """Return whether it was made a standing note, and has not been rolled back."""
        return self.notes.filter(is_rolled_back=False).exists()

    @property
    def notice(self) -> Notice:
        """Return what the approver is shown, which is also what the ledger is given."""
        to, text = self.recipient, self.newest
        return Notice(MESSAGE_KIND, to, to.route, to.language, text.subject, text.body, text.digest)


class Revision(Subject):
    """One version of a message's text. Its digest covers its parent's, and so all before it."""

    message = models.ForeignKey(Message, models.PROTECT, db_index=False, related_name="revisions")
    number = models.PositiveIntegerField()
    step = models.CharField(choices=RevisionKind)
    subject = models.TextField()
    body = models.TextField()
    reason = models.TextField(blank=True)
    # Holding or releasing words does not make them one's own, nor anyone else's.
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    made_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    made_at = models.DateTimeField()
    parent_digest = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64)
    search = search_text("subject")

    class Meta:
        indexes = [search_index("revision_search")]
        constraints = [
            models.UniqueConstraint(fields=["message", "number"], name="revisions_never_fork"),
            models.CheckConstraint(
                condition=Q(number=1) ^ ~Q(parent_digest=""), name="revision_names_parent"
            ),
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.subject

    @property
    def about(self) -> str:
        """Return the `Delivery.about` of its rows in the ledger."""
        return f"revision:{self.pk}"

    def true_digest(self) -> str:
        """Compute the digest from the revision's content."""
        words = [self.step, self.subject, self.body, self.reason]
        people = [self.author_id, self.made_by_id]
        return digest(json.dumps([self.parent_digest, self.message_id, *words, *people]))


class Note(models.Model):
    """A message activated as its recipient's standing note. `text` is the revision it had then."""

    message = models.ForeignKey(Message, models.PROTECT, related_name="notes")
    text = models.ForeignKey(Revision, models.PROTECT, db_index=False, related_name="+")
    starts_on = models.DateField()
    is_rolled_back = models.BooleanField(default=False)

    class Meta:
        triggers = [
            guard(),
            kept(),
            only_moves("is_rolled_back", {"false": ["true"]}),
            pgtrigger.ReadOnly(name="note_is_fixed", exclude=["is_rolled_back"]),
        ]

    def __str__(self) -> str:
        return str(self.text)

    @property
    def body(self) -> str:
        """Return the text that notices carry, which is blank until the newest is approved."""
        return self.message.newest.body if self.message.is_approved else ""
