from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from workbench.accounts.models import Identity
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted


def ever_linked() -> QuerySet[Identity]:
    """A subject means nothing at another issuer."""
    return Identity.objects.filter(issuer=settings.SINGLE_SIGN_ON.get("issuer", ""))


def was_linked() -> Q:
    """Over `Person`: at any issuer, now or before."""
    return Q(Exists(Identity.objects.filter(person=OuterRef("pk"))))


def linked() -> QuerySet[Identity]:
    return ever_linked().filter(ended_at=None)


def identity_of(person: Person) -> Identity | None:
    return linked().filter(person=person).first()


def owner_of_address(email: str, subject: str) -> Person:
    """The only person with this verified address, if the address is enough to link them by.

    Disabled people count, so that a leaver's address leads to nobody else's account. Only ASCII
    is compared, since other letters can fold into someone else's address.
    """
    found = list(Person.objects.filter(email__iexact=email)[:2]) if email else []
    if (
        len(found) == 1
        and (email + found[0].email).isascii()
        and not identity_of(found[0])
        and not ever_linked().filter(subject=subject).exists()
    ):
        return found[0]
    raise NotPermitted(
        _(
            "That sign-in is not linked to an account here. Ask an administrator for an invitation "
            "link or, if you have a password, sign in with it and link from your account's page."
        )
    )
