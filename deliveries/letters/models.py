"""Letter batches. Their tables and migrations belong to the app `attention`."""

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext

from deliveries.ledger.models import Delivery
from workbench.authority.access import AccessContext
from workbench.authority.models import Office, Person, Place, Subject
from workbench.authority.models.subjects import IdsOrQuery
from workbench.database.guards import append_only, guard


class LetterBatch(Subject):
    """Letters of one office that were printed together. Each letter's state is in the ledger."""

    office = models.ForeignKey(Office, models.PROTECT, db_index=False, related_name="+")
    printed_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    printed_at = models.DateTimeField()
    printed_on = models.DateField(help_text="The date on its letters.")
    sender = models.TextField(help_text="The agency and office, as its letters name them.")

    loaded_with = ("office", "printed_by")
    url_name = "letter_batch"

    class Meta:
        app_label = "attention"
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return gettext("Letter batch %d") % self.pk

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["LetterBatch"]:
        """Return the batches that hold at least one letter that the reader may see."""
        sheets = Sheet.objects.filter(access.sees_case("delivery__case__"), batch=OuterRef("pk"))
        return cls.objects.filter(Exists(sheets))

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        Delivery.lock(Sheet.objects.filter(batch__in=ids).values("delivery"))

    @property
    def place(self) -> Place:
        return Place(self.office_id)


class Sheet(models.Model):
    """One letter of a batch. No letter is ever printed in a second batch."""

    delivery = models.OneToOneField(Delivery, models.PROTECT, related_name="sheet")
    batch = models.ForeignKey(LetterBatch, models.PROTECT, related_name="sheets")
    addressee = models.TextField(blank=True, help_text="The recipient's name when it was printed.")

    class Meta:
        app_label = "attention"
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.delivery} in {self.batch}"
