from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import IntegrityError
from django.utils.translation import gettext as _

from workbench.accounts.models import Identity
from workbench.accounts.queries import factors_of, unused_recovery_codes
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.people import store as people

APP_FACTS = {"second_factor": Authenticator.Type.TOTP}


def rehash(person: Person, hashed: str, *, proof: Proof) -> None:
    proof.require("account.rehash", on=person)
    person.password = hashed
    person.save(update_fields=["password"])
    proof.record(person)


def enroll(person: Person, *, secret: str, code: str, proof: Proof) -> None:
    """Replace any earlier app and recovery codes, and use up the code that confirmed it."""
    proof.require("account.enrol", on=person)
    factors_of(person).delete()
    TOTP.activate(person, secret).validate_code(code)
    RecoveryCodes.activate(person)
    _bump_revision(person)
    proof.record(person, after=APP_FACTS)


def use_code(person: Person, *, code: str, proof: Proof) -> str:
    """Use up a code, and return its factor's type, or an empty string if the code is wrong."""
    proof.require("account.use_code", on=person)
    for factor in factors_of(person):
        if factor.wrap().validate_code(code):
            if factor.type == Authenticator.Type.RECOVERY_CODES:
                proof.record(person, after={"recovery_codes": len(unused_recovery_codes(person))})
            return str(factor.type)
    return ""


def renew_codes(person: Person, *, proof: Proof) -> None:
    proof.require("account.renew_codes", on=person)
    factors_of(person).filter(type=Authenticator.Type.RECOVERY_CODES).delete()
    RecoveryCodes.activate(person)
    _bump_revision(person)
    proof.record(person)


def remove_factors(person: Person, *, proof: Proof, reason: str = "") -> None:
    proof.require("account.remove_factor", "account.reset_factor", on=person)
    factors_of(person).delete()
    _bump_revision(person)
    proof.record(person, before=APP_FACTS, reason=reason)


def _bump_revision(person: Person) -> None:
    """Make any form that was opened for their earlier way of signing in stale."""
    person.save(update_fields=["revision"])


def link(person: Person, *, subject: str, linked_by: str, proof: Proof) -> None:
    proof.require("account.link", on=person)
    try:
        identity = Identity.objects.create(
            person=person,
            issuer=settings.SINGLE_SIGN_ON["issuer"],
            subject=subject,
            linked_at=proof.access.now,
        )
    except IntegrityError as error:
        raise Conflict(
            _("This account or that sign-in is already linked. An administrator can unlink it.")
        ) from error
    facts = {**_identity_facts(identity), "linked_by": linked_by}
    if linked_by == "invitation":
        # Whoever made a link could have used it, and its owner must then notice.
        people.replace_password(person, proof=proof, hashed=make_password(None))
        if person.invited_by:
            facts["link_from"] = person.invited_by.name
    else:
        _bump_revision(person)
    proof.record(person, after=facts)


def unlink(identity: Identity, *, proof: Proof, reason: str) -> None:
    proof.require("account.unlink", on=identity.person)
    identity.ended_at = proof.access.now
    identity.save(update_fields=["ended_at"])
    proof.record(identity.person, before=_identity_facts(identity), reason=reason)


def _identity_facts(identity: Identity) -> dict[str, str]:
    return {"provider": identity.issuer, "provider_subject": identity.subject}
