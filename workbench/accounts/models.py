from allauth.mfa.models import Authenticator
from django.db import models
from django.db.models import Q

from workbench.authority.models import Person
from workbench.database.guards import guard, kept


class Factor(Authenticator):
    """allauth's table of authenticator secrets and recovery codes, with a guard trigger."""

    class Meta:
        proxy = True
        triggers = [guard()]


class Identity(models.Model):
    """A link between a person and their identity at the single sign-on provider.

    It replaces allauth's own table, which is rewritten with every claim at each sign-in and does
    not record which issuer a subject came from.
    """

    person = models.ForeignKey(Person, models.PROTECT, related_name="identities")
    issuer = models.CharField()
    subject = models.CharField(max_length=255)
    linked_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", side], condition=Q(ended_at=None), name=f"identity_by_{side}"
            )
            for side in ("subject", "person")
        ]
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return self.subject
