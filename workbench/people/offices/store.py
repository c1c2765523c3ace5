from collections import Counter
from collections.abc import Sequence

from workbench.authority.models import Office, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level
from workbench.database import bulk
from workbench.database.search import NameKey


def add_offices(offices: Sequence[Office], *, proof: Proof) -> None:
    proof.require("import.offices", "account.appoint", "office.add")
    bulk.number(offices)
    for office in offices:
        office.parent = office.parent  # Picks up the id that a new parent has just been given.
    bulk.insert(offices)
    _mark_shared_names(offices)
    for office in offices:
        proof.record(
            office,
            event="office.add",
            after={"code": office.code, "level": office.level, "parent": office.parent},
        )


def rename(office: Office, name: str, *, proof: Proof, reason: str) -> None:
    proof.require("office.rename", on=office)
    before, office.name = office.name, name
    office.save(update_fields=["name"])
    _mark_shared_names([office])
    proof.record(office, before={"full_name": before}, after={"full_name": name}, reason=reason)


def move(office: Office, parent: Office, *, proof: Proof, reason: str) -> None:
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
