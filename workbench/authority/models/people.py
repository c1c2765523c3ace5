from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.hashers import check_password
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.db.models import Case, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Concat, Upper
from django.utils.crypto import salted_hmac
from guardian.managers import UserObjectPermissionManager
from guardian.models import UserObjectPermissionBase

from workbench.authority.contact import Contact
from workbench.authority.models.subjects import Place, Subject
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Scope
from workbench.database.guards import guard, kept, revised
from workbench.database.search import ALPHABETICAL, search_text


class Person(AbstractBaseUser, Subject):
    """A member of staff. All their authority is in their grants; there are no superusers."""

    username = models.CharField(max_length=150, unique=True)
    name = models.CharField(max_length=200, db_collation=ALPHABETICAL)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField(default=True)
    invitation = models.CharField(max_length=64, blank=True, help_text="The link's digest.")
    invited_at = models.DateTimeField(null=True)
    invited_by = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="With nobody, the host."
    )
    times_signed_out = models.PositiveIntegerField(default=0, help_text="Everywhere at once.")
    has_lost_reach = models.BooleanField(
        default=False, help_text="Ever, by a revoked grant or a moved office."
    )
    revision = models.PositiveIntegerField(default=1)
    search = search_text("username", "name", "email")
    last_login = None  # Sign-ins are in the journal.

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "username"
    is_superuser = False

    # These ask the authentication backends. The mixin itself would add groups and superusers.
    has_perm = PermissionsMixin.has_perm
    has_perms = PermissionsMixin.has_perms
    get_all_permissions = PermissionsMixin.get_all_permissions
    url_name = "person"

    class Meta:
        indexes = [models.Index(fields=["name", "id"], name="person_by_name")]
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["Person"]:
        everyone = cls.objects.all()
        if access.covers(None, Role.ADMINISTRATOR, Role.AUDITOR) or access.is_machine:
            return everyone
        return everyone.filter(pk=access.person.pk)

    def check_password(self, raw_password: str) -> bool:
        # Django's own would save a newer hash here, outside any authority transaction.
        return check_password(raw_password, self.password)

    def get_session_auth_hash(self) -> str:
        """Return a hash that changes each time the person is signed out everywhere.

        Django's is made from the password hash, which a sign-in may upgrade. It would also let a
        disabled account's sessions work again once the account is enabled.
        """
        version = f"{self.pk} {self.times_signed_out}"
        return salted_hmac("session", version, algorithm="sha256").hexdigest()


# The offices whose notices give no phone number, since no office above them has one either.
NO_PHONE = Q(phone="") & ~Q(parent__phone__gt="") & ~Q(parent__parent__phone__gt="")


class Office(Subject):
    """An office. There is one state office, with regions under it and counties under either."""

    code = models.CharField(max_length=30)
    name = models.CharField(max_length=200, db_collation=ALPHABETICAL)
    shares_name = models.BooleanField(default=False, help_text="With another office.")
    # What lists show and sort by. It reads as `str(office)` does.
    label = models.GeneratedField(
        expression=Case(
            When(shares_name=True, then=Concat("name", Value(" ("), "code", Value(")"))),
            default="name",
        ),
        output_field=models.CharField(db_collation=ALPHABETICAL),
        db_persist=True,
    )
    level = models.CharField(choices=Level)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    is_closed = models.BooleanField(default=False)
    phone = models.CharField(max_length=40, blank=True, default="", db_default="")
    mailing_address = models.TextField(blank=True, default="", db_default="")
    hours = models.CharField(max_length=120, blank=True, default="", db_default="")
    revision = models.PositiveIntegerField(default=1)

    url_name = "office"

    class Meta:
        default_permissions = ()
        permissions = [(role.value, role.value) for role in Role]
        constraints = [
            models.UniqueConstraint(Upper("code"), name="office_code"),
            models.UniqueConstraint(
                fields=["level"], condition=Q(level=Level.STATE), name="one_state_office"
            ),
            models.CheckConstraint(
                condition=Q(level=Level.STATE, parent__isnull=True)
                | Q(level__in=[Level.REGIONAL, Level.COUNTY], parent__isnull=False),
                name="office_has_parent",
            ),
        ]
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return f"{self.name} ({self.code})" if self.shares_name else self.name

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["Office"]:
        return cls.objects.filter(access.within("pk", *Role))

    @property
    def place(self) -> Place:
        return Place(self.pk)

    @property
    def contact(self) -> Contact:
        """Return the details for its notices, with the office above filling in any that it lacks.

        Hours say when a phone is answered, so they come from the office whose phone is given.
        """
        if self.is_closed and self.parent:
            return self.parent.contact
        own = Contact(self.phone, self.mailing_address, self.hours)
        if (own.phone and own.mailing_address) or not self.parent:
            return own
        above = self.parent.contact
        answering = above if above.phone and not own.phone else own
        return answering._replace(mailing_address=own.mailing_address or above.mailing_address)


# One office, any of several, an office's id in an outer query, or None for the whole agency.
Offices = Office | models.QuerySet[Office] | OuterRef | None


class OfficeGrantQuerySet(models.QuerySet["OfficeGrant"]):
    def over(self, office: Offices, *roles: Role, include_disabled: bool = False) -> Self:
        """Return the grants by which enabled people hold one of these roles over an office.

        With no roles given, every role counts.
        """
        grants = self.filter(_at_or_above(office))
        if roles:
            grants = grants.filter(permission__codename__in=roles)
        return grants if include_disabled else grants.filter(user__is_active=True)

    def holders(self) -> models.QuerySet[Person]:
        """Return the people who hold these grants, each once."""
        return Person.objects.filter(pk__in=self.values("user"))


def _at_or_above(office: Offices) -> Q:
    """Match the grants at an office, at its parent or at the state: the tree has three levels."""
    at_state = Q(content_object=Subquery(Office.objects.filter(level=Level.STATE).values("pk")))
    if office is None:
        return at_state
    if isinstance(office, models.QuerySet):
        parents = office.values("parent")
        return Q(content_object__in=office) | Q(content_object__in=parents) | at_state
    parent = _parent_of(office) if isinstance(office, OuterRef) else office.parent_id
    return Q(content_object=office) | Q(content_object=parent) | at_state


def _parent_of(office: OuterRef) -> OuterRef:
    path: str | OuterRef = office.name
    if isinstance(path, OuterRef):
        return OuterRef(_parent_of(path))
    return OuterRef("parent" if path == "pk" else f"{path}__parent")


OfficeGrantManager = UserObjectPermissionManager.from_queryset(OfficeGrantQuerySet)


class OfficeGrant(UserObjectPermissionBase):
    """A role at an office and every office below it. The permission's codename is the role."""

    content_object = models.ForeignKey(Office, models.PROTECT, related_name="grants")

    objects = OfficeGrantManager()  # type: ignore[misc]

    class Meta(UserObjectPermissionBase.Meta):
        triggers = [guard()]
