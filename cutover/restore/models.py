from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.models import Release, State
from workbench.authority.models import Person, Subject
from workbench.authority.standing import Standing
from workbench.database.guards import append_only, guard, kept, revised


class Matter(models.TextChoices):
    """What a restore may have forgotten, that only a person can vouch for."""

    ACCESS = "access", _("Access confirmed")
    PAYMENTS = "payments", _("Payments reconciled")
    SERVED = "served", _("Served commands reconciled")


class Restore(Subject):
    """What one restore forgot. It shares its id with its release record."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="+")
    since = models.DateTimeField(help_text="Nothing after this is remembered.")
    unknown = models.PositiveIntegerField(help_text="How many ledger rows it made unknown.")
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("release",)

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return gettext("Restore %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("restore", args=[self.pk])

    @classmethod
    def visible_to(cls, standing: Standing) -> models.QuerySet["Restore"]:
        return cls.objects.filter(release__in=Release.visible_to(standing))

    @classmethod
    def under_way(cls) -> "Restore | None":
        return cls.objects.filter(release__state=State.UNDER_WAY).first()

    @property
    def origin(self) -> str:
        return f"restore:{self.pk}"


class Confirmation(models.Model):
    restore = models.ForeignKey(
        Restore, models.PROTECT, related_name="confirmations", db_index=False
    )
    matter = models.CharField(choices=Matter)
    evidence = models.TextField()
    by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["restore", "matter"], name="confirmed_once")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.get_matter_display()
