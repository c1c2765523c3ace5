from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP

from workbench.accounts.factors.queries import factors_of, recovery_codes
from workbench.authority.models import Person
from workbench.authority.proofs import Proof

APP = {"second_factor": Authenticator.Type.TOTP}


def enrol(person: Person, *, secret: str, code: str, proof: Proof) -> None:
    """In place of any earlier app and codes. The code that confirmed it is spent."""
    proof.require("account.enrol", on=person)
    factors_of(person).delete()
    TOTP.activate(person, secret).validate_code(code)
    RecoveryCodes.activate(person)
    _changed(person)
    proof.record(person, after=APP)


def spend(person: Person, *, code: str, proof: Proof) -> str:
    """The kind of factor whose code it is, or nothing. No code works twice."""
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
    _changed(person)
    proof.record(person)


def remove(person: Person, *, proof: Proof, reason: str = "") -> None:
    proof.require("account.remove_factor", "account.reset_factor", on=person)
    factors_of(person).delete()
    _changed(person)
    proof.record(person, before=APP, reason=reason)


def _changed(person: Person) -> None:
    """A form that was opened on the earlier factor must not act on this one."""
    person.save(update_fields=["revision"])
