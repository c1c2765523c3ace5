from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import IntegrityError
from django.utils.translation import gettext as _

from workbench.accounts.models import Identity
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.people import store as people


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
    facts = {**_facts(identity), "linked_by": linked_by}
    if linked_by == "invitation":
        # Whoever made a link could have used it, and its owner must then notice.
        people.replace_password(person, proof=proof, hashed=make_password(None))
        if person.invited_by:
            facts["link_from"] = person.invited_by.name
    else:
        person.save(update_fields=["revision"])
    proof.record(person, after=facts)


def unlink(identity: Identity, *, proof: Proof, reason: str) -> None:
    proof.require("account.unlink", on=identity.person)
    identity.ended_at = proof.access.now
    identity.save(update_fields=["ended_at"])
    proof.record(identity.person, before=_facts(identity), reason=reason)


def _facts(identity: Identity) -> dict[str, str]:
    return {"provider": identity.issuer, "provider_subject": identity.subject}
