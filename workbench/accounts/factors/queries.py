from allauth.mfa.models import Authenticator
from django.db.models import QuerySet

from workbench.authority.models import Person


def factors_of(person: Person) -> "QuerySet[Authenticator]":
    held: QuerySet[Authenticator] = Authenticator.objects.filter(user=person).order_by("pk")
    return held


def authenticator_app(person: Person) -> Authenticator | None:
    return factors_of(person).filter(type=Authenticator.Type.TOTP).first()


def recovery_codes(person: Person) -> list[str]:
    """Return the person's unused recovery codes."""
    sets = factors_of(person).filter(type=Authenticator.Type.RECOVERY_CODES)
    return [code for each in sets for code in each.wrap().get_unused_codes()]
