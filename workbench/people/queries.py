from datetime import datetime, timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.people import caseload
from workbench.tables.identifiers import ByIdentifier, email_key

LINK_LIFETIME = timedelta(days=3)
# Entries that would show an account being taken over.
SENSITIVE = {
    "person.edit",
    "account.invite",
    "account.link",
    "account.unlink",
    "account.remove_factor",
    "account.reset_factor",
    "account.use_code",
}
SENSITIVE_FOR = timedelta(days=30)


def people_by_username() -> ByIdentifier[Person]:
    return ByIdentifier((person.username, person) for person in Person.objects.order_by("pk"))


def people_by_email() -> dict[str, Person]:
    """Return the accounts by the `email_key` of their address."""
    return {email_key(person.email): person for person in Person.objects.exclude(email="")}


def lock_by_username(username: str) -> Person:
    """Lock and return the person whom a command names, or raise `NotFound`."""
    if named := people_by_username().get(username.lower()):
        return Person.objects.select_for_update(no_key=True).get(pk=named.pk)
    raise NotFound(_("Nobody has the username %s. Import them as staff first.") % username)


def sees_staff(access: AccessContext) -> bool:
    return access.covers(None, Role.ADMINISTRATOR, Role.AUDITOR)


def grants_of(person: Person) -> QuerySet[OfficeGrant]:
    held = OfficeGrant.objects.filter(user=person).order_by("pk")
    return held.select_related("user", "permission", "content_object")


def state_holders(role: Role) -> QuerySet[Person]:
    """Return the enabled people who hold this role at the state office."""
    return OfficeGrant.objects.over(None, role).holders()


def has_grant(*grants: Q) -> Q:
    """Match the people who have one grant that meets all these conditions."""
    return Q(Exists(OfficeGrant.objects.filter(*grants, user=OuterRef("pk"))))


def link_is_live(now: datetime) -> Q:
    """Match the people whose password link is unused and has not expired."""
    return Q(invited_at__gt=now - LINK_LIFETIME) & ~Q(invitation="")


def never_used() -> Q:
    """Match the people who have no password and were never linked to single sign-on."""
    return Q(identities=None, password__startswith=UNUSABLE_PASSWORD_PREFIX)


def to_invite(now: datetime) -> Q:
    """Match the enabled people who have no way to sign in and no live link."""
    return Q(never_used(), ~link_is_live(now), is_active=True)


def roleless() -> Q:
    return Q(is_active=True) & ~has_grant()


def sensitive_changes(access: AccessContext) -> QuerySet[Entry]:
    """Return the recent entries that could show an account being taken over.

    Nobody can dismiss them, because whoever had taken the account over would.
    """
    recent = Entry.objects.filter(
        subject_type="person", action__in=SENSITIVE, at__gt=access.now - SENSITIVE_FOR
    )
    return recent.order_by("-pk")


def revoked_grants() -> set[tuple[int | None, str, int | None]]:
    """Return the person's id, the role and the office's id of each grant ever revoked."""
    return {
        (entry.subject_id, entry.facts["before"]["role"], entry.facts["before"].get("office_id"))
        for entry in Entry.objects.filter(action="grant.revoke")
        if entry.is_genuine
    }


def describe(role: str, office: Office | str) -> str:
    return f"{Role(role).label}, {office}"


def describe_grant(held: OfficeGrant) -> str:
    return describe(held.permission.codename, held.content_object)


def offices_by_code() -> ByIdentifier[Office]:
    offices = Office.objects.select_related("parent").order_by("pk")
    return ByIdentifier((office.code, office) for office in offices)


def unsupervised(access: AccessContext) -> QuerySet[Office]:
    """Return the offices that have open cases and no supervisor over them."""
    supervisors = OfficeGrant.objects.over(OuterRef("pk"), Role.SUPERVISOR)
    without = Office.visible_to(access).exclude(Exists(supervisors))
    return without.filter(Exists(caseload.countable(access, Q(office=OuterRef("pk")))))
