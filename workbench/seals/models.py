from datetime import UTC

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext

from workbench.authority.roles import Role
from workbench.authority.scope import Scope
from workbench.database.guards import append_only, guard
from workbench.journal.signing import signer

SIGNED = ("number", "at", "previous", "spans", "entries", "digest", "through", "awaited")


class Seal(models.Model):
    """Names the entries that were committed since the seal before it, and is chained to that one.

    It holds ids and digests only, so it means the same in a restored copy.
    """

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField()
    previous = models.CharField(blank=True, help_text="The MAC of the seal before.")
    spans = ArrayField(ArrayField(models.BigIntegerField(), size=2), help_text="First and last id.")
    entries = models.BigIntegerField()
    digest = models.CharField(help_text="Of its entries' MACs, in the order of their ids.")
    through = models.BigIntegerField(help_text="The highest id in this seal or any before it.")
    awaited = ArrayField(
        ArrayField(models.BigIntegerField(), size=2),
        help_text="Lower ids that are in no seal, and may yet be committed.",
    )
    mac = models.CharField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return gettext("Seal %d") % self.number

    @classmethod
    def are_open_to(cls, access: Scope) -> bool:
        """Return whether they may read seals, which count the entries of restricted cases too."""
        return access.is_machine or access.covers(None, Role.AUDITOR)

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["Seal"]:
        return cls.objects.all() if cls.are_open_to(access) else cls.objects.none()

    @classmethod
    def before_the_first(cls) -> "Seal":
        return cls(number=0, through=0, awaited=[], mac="")

    @property
    def signed(self) -> dict[str, object]:
        at = self.at and self.at.astimezone(UTC)
        return {name: getattr(self, name) for name in SIGNED} | {"at": at}

    def true_mac(self) -> str:
        return signer()(("seal", *self.signed.values())).hex()

    @property
    def is_genuine(self) -> bool:
        return self.mac == self.true_mac()


class Verification(models.Model):
    """What one check of the whole journal found. It is signed, so a clean one cannot be forged."""

    at = models.DateTimeField(help_text="When it began. It saw nothing that came later.")
    entries = models.BigIntegerField()
    faults = models.BigIntegerField()
    findings = ArrayField(models.TextField(), help_text="The first faults of each kind, in words.")
    saved_seal = models.BigIntegerField(null=True, help_text="The seal that it was given, if any.")
    mac = models.CharField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"Verification at {self.at}"

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["Verification"]:
        return cls.objects.all() if Seal.are_open_to(access) else cls.objects.none()

    def true_mac(self) -> str:
        found = (self.entries, self.faults, self.findings, self.saved_seal)
        return signer()(("verification", self.at.astimezone(UTC), *found)).hex()

    @property
    def is_genuine(self) -> bool:
        return self.mac == self.true_mac()

    @property
    def unnamed(self) -> int:
        return self.faults - len(self.findings)
