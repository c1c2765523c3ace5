from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workbench.accounts.models import Identity
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted


def factors_of(person: Person) -> "QuerySet[Authenticator]":
    held: QuerySet[Authenticator] = Authenticator.objects.filter(user=person).order_by("pk")
    return held


def authenticator_app(person: Person) -> Authenticator | None:
    return factors_of(person).filter(type=Authenticator.Type.TOTP).first()


def unused_recovery_codes(person: Person) -> list[str]:
    sets = factors_of(person).filter(type=Authenticator.Type.RECOVERY_CODES)
    return [code for each in sets for code in each.wrap().get_unused_codes()]


def ever_linked() -> QuerySet[Identity]:
    """Return the links, current or ended, at the configured issuer."""
    return Identity.objects.filter(issuer=settings.SINGLE_SIGN_ON.get("issuer", ""))


def linked() -> QuerySet[Identity]:
    return ever_linked().filter(ended_at=None)


def identity_of(person: Person) -> Identity | None:
    return linked().filter(person=person).first()


def owner_of_address(email: str, subject: str) -> Person:
    """Return the only person with this verified address, if it is safe to link them by it.

    Disabled people count, so that a former employee's address leads to nobody else's account. Only
    ASCII is compared, since other letters can fold into someone else's address.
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
            "That sign-in is not linked to an account here. Ask an administrator for a "
            "password link. If you have a password, sign in with it and link from your "
            "account's page."
        )
    )
