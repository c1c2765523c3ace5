from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import Release, ReleaseState
from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Subject
from workbench.database.guards import append_only, guard, kept, revised


class ConfirmationKind(models.TextChoices):
    """These are the things that a backup may lack, and that only a person can confirm."""

    ACCESS = "access", _("Access confirmed")
    PAYMENTS = "payments", _("Payments confirmed")
    SERVED = "served", _("Partner reservations confirmed")


class WithdrawalKind(models.TextChoices):
    """These are the ways in which access or contact can have been taken away after a backup."""

    ACCOUNT = "account", _("Account disabled")
    ROLE = "role", _("Role taken away")
    PASSWORD = "password", _("Password changed")
    FACTOR = "factor", _("Second factor removed or replaced")
    LINK = "link", _("Single sign-on unlinked")
    ORGANIZATION = "organization", _("Organization revoked")
    CLIENT = "client", _("Client revoked")
    RETIREMENT = "retirement", _("Client retired")
    SCOPE = "scope", _("Client's permissions reduced")
    KEY = "key", _("Key revoked")
    CHANNEL = "channel", _("Channel returned to rehearsal")
    CONSENT = "consent", _("Consent withdrawn")
    HOLD = "hold", _("Safety hold placed")
    RECIPIENT = "recipient", _("Recipient disabled")
    RESTRICTION = "restriction", _("Case restricted")
    DEATH = "death", _("Death recorded")
    BOUNCE = "bounce", _("A notice bounced")
    RETURN = "return", _("A letter came back")
    ADDRESS = "address", _("Address changed")
    MERGE = "merge", _("Merged into another record")


class Restore(Subject):
    """A restore records from when the data is missing. It shares its id with its release."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="+")
    since = models.DateTimeField(help_text="Nothing after this is remembered.")
    unknown = models.PositiveIntegerField(help_text="How many ledger rows it made unknown.")
    replaced_read_to = models.DateTimeField(
        null=True, help_text="The last change in the database that it replaced, if that was read."
    )
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("release",)
    url_name = "restore"

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return gettext("Restore %(number)s") % {"number": self.pk}

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Restore"]:
        return cls.objects.filter(release__in=Release.visible_to(access))

    @classmethod
    def under_way(cls) -> "Restore | None":
        return cls.objects.filter(release__state=ReleaseState.UNDER_WAY).first()

    def is_latest(self) -> bool:
        return not Restore.objects.filter(pk__gt=self.pk).exists()

    @property
    def origin(self) -> str:
        return f"restore:{self.pk}"


class Withdrawal(models.Model):
    """A withdrawal is access that the replaced database had taken away, but the backup gives."""

    restore = models.ForeignKey(Restore, models.PROTECT, related_name="withdrawals")
    kind = models.CharField(choices=WithdrawalKind)
    name = models.CharField(help_text="A username, a case's reference, or another record's name.")
    facts = models.JSONField(help_text="What else its kind needs, such as the role.")

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Confirmation(models.Model):
    restore = models.ForeignKey(
        Restore, models.PROTECT, related_name="confirmations", db_index=False
    )
    matter = models.CharField(choices=ConfirmationKind)
    evidence = models.TextField()
    by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["restore", "matter"], name="confirmed_once")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.get_matter_display()
