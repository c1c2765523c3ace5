from django.contrib.postgres.expressions import ArraySubquery
from django.db import models
from django.db.models import Func
from django.db.models.functions import Upper
from django.db.models.lookups import Exact
from guardian.models import UserObjectPermissionBase

from workbench.authority.models.people import Office, Person
from workbench.authority.models.subjects import Place, Subject
from workbench.authority.scope import Scope
from workbench.database.guards import guard, kept, revised
from workbench.database.search import ALPHABETICAL, NameKey, search_index, search_text
from workbench.tables.identifiers import IdentifierKey, IsFormula, IsUnclean, identifier_key


class Case(Subject):
    """The name, office and owner that all of one family's records share and point to."""

    reference = models.CharField(max_length=60)
    subject = models.CharField(
        max_length=200, db_collation=ALPHABETICAL, help_text="The child or client."
    )
    office = models.ForeignKey(Office, models.PROTECT, db_index=False, related_name="cases")
    owner = models.ForeignKey(Person, models.PROTECT, related_name="cases")
    restricted = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1)
    search = search_text("reference", "subject")

    url_name = "case"

    class Meta:
        default_permissions = ("view",)
        indexes = [
            models.Index(fields=["reference", "id"], name="case_by_reference"),
            models.Index(fields=["subject", "id"], name="case_by_subject"),
            # With `restricted`, it says which cases a county may see without reading any.
            models.Index(fields=["office", "id"], include=["restricted"], name="case_by_office"),
            models.Index(fields=["office", "reference", "id"], name="case_by_office_reference"),
            search_index("case_search"),
            models.Index(IdentifierKey("reference"), name="case_reference_key"),
            # Only release 0.1.0 could store such references, so both indexes are small.
            models.Index(
                fields=["id"],
                condition=models.Q(IsUnclean("reference")),
                name="case_unclean_reference",
            ),
            models.Index(
                fields=["id"],
                condition=models.Q(IsFormula("reference")),
                name="case_formula_reference",
            ),
            models.Index(NameKey("subject"), name="case_subject_key"),
            models.Index(
                fields=["office"], condition=models.Q(restricted=True), name="case_restricted"
            ),
        ]
        constraints = [models.UniqueConstraint(Upper("reference"), name="case_reference")]
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.reference

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["Case"]:
        return cls.objects.filter(access.sees_case())

    @staticmethod
    def has_reference(text: str, path: str = "") -> models.Q:
        """Return the filter for this reference, however it was typed or stored."""
        return models.Q(Exact(IdentifierKey(f"{path}reference"), identifier_key(text)))

    @classmethod
    def with_unclean_references(cls) -> models.QuerySet["Case"]:
        """Return the cases whose references are not in normal form, and any that look the same."""
        unclean = cls.objects.filter(IsUnclean("reference")).values(key=IdentifierKey("reference"))
        # As an array, which the planner takes to be short. It cannot tell how few are unclean.
        keys = Func(ArraySubquery(unclean), function="ANY", output_field=models.TextField())
        is_one = Func(
            IdentifierKey("reference"),
            keys,
            template="%(expressions)s",
            arg_joiner=" = ",
            output_field=models.BooleanField(),
        )
        return cls.objects.filter(is_one)

    @property
    def place(self) -> Place:
        return Place(self.office_id, self.owner, self)


class CaseGrant(UserObjectPermissionBase):
    """Lets one person into one restricted case, with the roles that they hold at its office."""

    content_object = models.ForeignKey(Case, models.PROTECT, related_name="grants")

    class Meta(UserObjectPermissionBase.Meta):
        triggers = [guard()]
