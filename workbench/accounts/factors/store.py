from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP

from workbench.accounts.factors.queries import factors_of, recovery_codes
from workbench.authority.models import Person
from workbench.authority.proofs import Proof

APP_FACTS = {"second_factor": Authenticator.Type.TOTP}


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
                proof.record(person, after={"recovery_codes": len(recovery_codes(person))})
            return str(factor.type)
    return ""


def renew_codes(person: Person, *, proof: Proof) -> None:
    proof.require("account.renew_codes", on=person)
    factors_of(person).filter(type=Authenticator.Type.RECOVERY_CODES).delete()
    RecoveryCodes.activate(person)
    _bump_revision(person)
    proof.record(person)


def remove(person: Person, *, proof: Proof, reason: str = "") -> None:
    proof.require("account.remove_factor", "account.reset_factor", on=person)
    factors_of(person).delete()
    _bump_revision(person)
    proof.record(person, before=APP_FACTS, reason=reason)


def _bump_revision(person: Person) -> None:
    """Make any form that was opened for the earlier factor stale."""
    person.save(update_fields=["revision"])
