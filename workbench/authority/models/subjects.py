from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

from django.db import models

from workbench.authority.refusals import NotFound
from workbench.database import compiled

if TYPE_CHECKING:
    from workbench.authority.access import AccessContext
    from workbench.authority.models import Case, Person

IDS = range(2**63)


class Place(NamedTuple):
    """Where a record sits. With no office it is the whole agency's, and only state grants reach."""

    office_id: int | None = None
    owner: "Person | None" = None
    case: "Case | None" = None


class Subject(models.Model):
    """A record that actions are taken on, and that the journal writes about."""

    # Loaded in the same statement as the record, so that a form and its pins show one moment.
    loaded_with: ClassVar[Sequence[str]] = ()
    # The column that counts changes, for records that a form can pin.
    revision_field: ClassVar[str] = "revision"

    class Meta:
        abstract = True

    @classmethod
    def visible_to(cls, access: "AccessContext") -> models.QuerySet[Any]:
        """Where every list, count, search, export and download of this model starts."""
        raise NotImplementedError

    @classmethod
    def load(cls, access: "AccessContext", pk: int) -> Self:
        if pk in IDS:
            for record in _loading(cls, access.outlook).models(pk=pk, now=access.now):
                return cast(Self, record)
        raise NotFound

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        """Lock by id alone: a filter here would be judged on what was true before the wait.

        The order for everyone is cases, recipients, then anything else, and by id within each.
        A case's lock stands for everything that belongs to the case.
        """
        if isinstance(ids, models.QuerySet):
            list(_locked(cls, ids))
        elif ids:
            _locking(cls).values(ids=ids)

    @classmethod
    def referred_to(
        cls, ids: Sequence[int] | models.QuerySet[Any, Any], key: str
    ) -> Sequence[int] | models.QuerySet[Any, Any]:
        """The ids in one foreign key of these records, for `lock`."""
        if isinstance(ids, models.QuerySet):
            rows: models.QuerySet[Any, Any] = cls._default_manager.filter(pk__in=ids).values(key)
            return rows
        return [pk for (pk,) in _referred_to(cls, key).values(ids=ids)]

    @property
    def place(self) -> Place:
        return Place()

    @property
    def key(self) -> tuple[str, int]:
        return str(self._meta.model_name), self.pk


@compiled.lookup
def _loading(model: type[Subject], access: "AccessContext") -> models.QuerySet[Any]:
    found = model.visible_to(access).filter(pk=compiled.Given("pk"))
    return found.select_related(*model.loaded_with) if model.loaded_with else found


def _locked(model: type[Subject], ids: object) -> models.QuerySet[Any, Any]:
    rows = model._default_manager.filter(pk__in=ids).order_by("pk")
    return rows.select_for_update(no_key=True).values_list("pk")


@compiled.lookup
def _locking(model: type[Subject]) -> models.QuerySet[Any, Any]:
    return _locked(model, compiled.GivenIds("ids"))


@compiled.lookup
def _referred_to(model: type[Subject], key: str) -> models.QuerySet[Any, Any]:
    return model._default_manager.filter(pk__in=compiled.GivenIds("ids")).values_list(key)
