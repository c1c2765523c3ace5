from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from guardian.shortcuts import assign_perm, remove_perm

from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.contact import Contact
from workbench.authority.models import Case, Gate, Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.authority.store import require_unclosed
from workbench.database import bulk
from workbench.database.search import NameKey


class NewGrant(NamedTuple):
    person: Person
    role: Role
    office: Office


def add_people(people: Sequence[Person], *, proof: Proof) -> None:
    proof.require("import.staff", "account.appoint", "person.add")
    for person in people:
        person.set_unusable_password()
    bulk.insert(people)
    for person in people:
        facts = {"username": person.username, "email": person.email, "enabled": person.is_active}
        proof.record(person, event="person.add", after=facts)


def grant(grants: Sequence[NewGrant], *, proof: Proof, reason: str = "") -> None:
    for person, role, office in grants:
        for_release = ("grant.release",) if role == Role.RELEASE else ()
        proof.require("import.staff", "account.appoint", "grant.add", *for_release, on=person)
        require_unclosed(office)
    # Consecutive grants only, since their ids give the order in which they are shown and exported.
    for (role, office), alike in groupby(grants, attrgetter("role", "office")):
        assign_perm(role, [each.person for each in alike], office)
    bulk.update(list({each.person for each in grants}), "revision")
    for person, role, office in grants:
        proof.record(person, event="grant.add", after=_facts(role, office), reason=reason)


def let_into_imported_cases(
    cases: Sequence[tuple[Case, Sequence[Person]]], *, proof: Proof
) -> None:
    """Let into each newly imported, restricted case the people whom its row names."""
    proof.require("import.agreements")
    cases_by_person = defaultdict(list)
    for case, people in cases:
        for person in set(people):
            cases_by_person[person].append(case)
    for person, theirs in cases_by_person.items():
        assign_perm("view_case", person, theirs)  # type: ignore[arg-type]  # It takes lists too.
    for case, people in cases:
        names = ", ".join(person.name for person in people)
        proof.record(case, event="case.carry_access", after={"restricted_to": names})


def revoke(held: OfficeGrant, *, proof: Proof, reason: str) -> None:
    proof.require("grant.revoke", on=held.user)
    before = _facts(Role(held.permission.codename), held.content_object)
    remove_perm(held.permission, held.user, held.content_object)
    held.user.has_lost_reach = True
    bulk.update([held.user], "has_lost_reach")
    proof.record(held.user, before=before, reason=reason)
    _cancel_links_from(held.user, proof=proof)


def edit(person: Person, *, name: str, email: str, proof: Proof, reason: str) -> None:
    proof.require("person.edit", on=person)
    before = {"full_name": person.name, "email": person.email}
    person.name, person.email = name, email
    person.save(update_fields=["name", "email"])
    proof.record(person, before=before, after={"full_name": name, "email": email}, reason=reason)


def disable(person: Person, *, proof: Proof, reason: str) -> None:
    proof.require("person.disable", on=person)
    person.is_active, person.invitation = False, ""
    person.save(update_fields=["is_active", "invitation"])
    end_sessions(person, proof=proof)
    proof.record(person, before={"enabled": True}, after={"enabled": False}, reason=reason)
    _cancel_links_from(person, proof=proof)


def enable(person: Person, *, proof: Proof, reason: str) -> None:
    proof.require("person.enable", on=person)
    person.is_active = True
    person.save(update_fields=["is_active"])
    proof.record(person, before={"enabled": False}, after={"enabled": True}, reason=reason)


def end_sessions(person: Person, *, proof: Proof) -> None:
    """Sign the person out everywhere. The caller's journal entry closes their sockets."""
    by_owner = ("account.accept", "account.password", "account.enrol", "account.link")
    proof.require("person.disable", "account.reset_factor", "account.unlink", *by_owner, on=person)
    person.times_signed_out += 1
    person.save(update_fields=["times_signed_out"])


def set_invitation(person: Person, *, proof: Proof, digest: str, reason: str = "") -> None:
    proof.require("account.invite", on=person)
    person.invitation, person.invited_at = digest, proof.access.now
    person.invited_by = proof.access.actor.person
    person.save(update_fields=["invitation", "invited_at", "invited_by"])
    proof.record(person, reason=reason)


def set_password(person: Person, *, proof: Proof, hashed: str) -> None:
    proof.require("account.accept", "account.password", on=person)
    # Whoever made a link could have used it, so the entry names them too.
    sender = person.invited_by if proof.covers("account.accept", on=person) else None
    replace_password(person, proof=proof, hashed=hashed)
    proof.record(person, after={"link_from": sender} if sender else None)


def replace_password(person: Person, *, proof: Proof, hashed: str) -> None:
    """Store a password, ending the person's link and sessions. The caller writes the entry."""
    proof.require("account.accept", "account.password", "account.link", on=person)
    person.password, person.invitation = hashed, ""
    person.save(update_fields=["password", "invitation"])
    end_sessions(person, proof=proof)


def allow_sign_in(person: Person, *, proof: Proof) -> None:
    proof.require("account.allow", on=person)
    gate = Gate.objects.get()
    if gate.shuts_out(person.pk):
        Gate.objects.update(allowed_people=[*(gate.allowed_people or ()), person.pk])
        proof.record(person)


def _facts(role: Role, office: Office) -> dict[str, object]:
    return {"role": role, "office": office, "office_id": office.pk}


def _cancel_links_from(sender: Person, *, proof: Proof) -> None:
    """Cancel the links of someone who has lost that right, so that they cannot use one."""
    unused = list(Person.objects.filter(invited_by=sender).exclude(invitation=""))
    if not unused or grants_for(AccessContext.of(Actor.of(sender)), "account.invite"):
        return
    for person in unused:
        person.invitation = ""
        proof.record(person, event="account.cancel_link", before={"link_from": sender})
    bulk.update(unused, "invitation")


def add_offices(offices: Sequence[Office], *, proof: Proof) -> None:
    proof.require("import.offices", "account.appoint", "office.add")
    bulk.number(offices)
    for office in offices:
        office.parent = office.parent  # Picks up the id that a new parent has just been given.
    bulk.insert(offices)
    _mark_shared_names(offices)
    for office in offices:
        facts = {"code": office.code, "level": office.level, "parent": office.parent}
        contact = {name: value for name in Contact._fields if (value := getattr(office, name))}
        proof.record(office, event="office.add", after=facts | contact)


def set_contact(office: Office, details: Mapping[str, str], *, proof: Proof) -> None:
    if not proof.covers("import.offices"):
        proof.require("office.set_contact", on=office)
    changed = {name: value for name, value in details.items() if value != getattr(office, name)}
    before = {name: getattr(office, name) for name in changed}
    for name, value in changed.items():
        setattr(office, name, value)
    office.save(update_fields=changed)
    proof.record(office, event="office.set_contact", before=before, after=changed)


def rename_office(office: Office, name: str, *, proof: Proof, reason: str) -> None:
    proof.require("office.rename", on=office)
    before, office.name = office.name, name
    office.save(update_fields=["name"])
    _mark_shared_names([office])
    proof.record(office, before={"full_name": before}, after={"full_name": name}, reason=reason)


def move_office(office: Office, parent: Office, *, proof: Proof, reason: str) -> None:
    """Move a county, and journal the change for each person who gains or loses it."""
    proof.require("office.move", on=office)
    former = office.parent
    office.parent = parent
    office.save(update_fields=["parent"])
    before, after = ({"parent": at, "parent_id": at and at.pk} for at in (former, parent))
    proof.record(office, before=before, after=after, reason=reason)
    losing_access = regional_staff(former)
    for person in losing_access:
        person.has_lost_reach = True
        proof.record(person, event="grant.narrow", before={"office": office})
    bulk.update(losing_access, "has_lost_reach")
    for person in regional_staff(parent):
        proof.record(person, event="grant.widen", after={"office": office})


def set_closed(office: Office, is_closed: bool, *, proof: Proof, reason: str) -> None:
    proof.require("office.close" if is_closed else "office.reopen", on=office)
    office.is_closed = is_closed
    office.save(update_fields=["is_closed"])
    before, after = {"closed": not is_closed}, {"closed": is_closed}
    proof.record(office, before=before, after=after, reason=reason)


def regional_staff(office: Office | None) -> list[Person]:
    """Return the people with a role at this region, whose access depends on its counties."""
    if office is None or office.level == Level.STATE:
        return []
    return list(Person.objects.filter(pk__in=office.grants.values("user")).order_by("pk"))


def _mark_shared_names(changed: Sequence[Office]) -> None:
    """Flag the offices that share a name, so that each is shown with its code."""
    keys = dict(Office.objects.values_list("pk", NameKey("name")))
    counts = Counter(keys.values())
    shared = {pk for pk, key in keys.items() if counts[key] > 1}
    Office.objects.filter(pk__in=shared, shares_name=False).update(shares_name=True)
    Office.objects.filter(shares_name=True).exclude(pk__in=shared).update(shares_name=False)
    for office in changed:
        office.shares_name = office.pk in shared
