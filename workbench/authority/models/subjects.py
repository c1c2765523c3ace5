"""The base class of every record that an action can be taken on."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self, cast

from django.db import models
from django.urls import reverse

from workbench.authority import shapes
from workbench.authority.refusals import NotFound
from workbench.authority.scope import Scope
from workbench.database import compiled

IDS = range(2**63)

IdsOrQuery = Sequence[int] | models.QuerySet[Any, Any]


class Place(NamedTuple):
    """The office, owner and case of a record. With no office, only state grants cover it."""

    office_id: int | None = None
    owner: Any = None  # A `Person`. That model and `Case` import this module.
    case: Any = None


class Subject(models.Model):
    """A record that actions are taken on, and that the journal writes about."""

    # The URL name of a record's page, which takes its id.
    url_name: ClassVar[str] = ""
    # Loaded in the same statement as the record, so that a form and its pins show one moment.
    loaded_with: ClassVar[Sequence[str]] = ()
    # The column that counts changes, for records that a form can pin.
    revision_field: ClassVar[str] = "revision"

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return reverse(self.url_name, args=[self.pk]) if self.url_name else ""

    @classmethod
    def visible_to(cls, access: Any) -> models.QuerySet[Any]:
        """Return the rows that a reader may see. Every list, count, search and export starts here.

        `access` is an `AccessContext`, or a `Shape` when a shared statement is being compiled.
        """
        raise NotImplementedError

    @classmethod
    def load(cls, access: Any, pk: int) -> Self:
        """Return one record, or raise `NotFound` if there is none that the reader may see."""
        if pk in IDS:
            for record in _load(access, cls).models(pk=pk):
                return cast(Self, record)
        raise NotFound

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        """Lock by id alone, since a filter would be judged on what was true before the wait.

        The order for everyone is cases, recipients, then anything else, and by id within each.
        A case's lock stands for everything that belongs to the case.
        """
        if isinstance(ids, models.QuerySet):
            list(_locked(cls, ids))
        elif ids:
            _lock(cls).values(ids=ids)

    @classmethod
    def referred_to(cls, ids: IdsOrQuery, key: str) -> IdsOrQuery:
        """Return the ids in one foreign key of these records, to pass to `lock`."""
        if isinstance(ids, models.QuerySet):
            rows: models.QuerySet[Any, Any] = cls._default_manager.filter(pk__in=ids).values(key)
            return rows
        return [pk for (pk,) in _foreign_keys(cls, key).values(ids=ids)]

    @property
    def place(self) -> Place:
        return Place()

    @property
    def key(self) -> tuple[str, int]:
        """The type and id by which the journal and capabilities name this record."""
        return str(self._meta.model_name), self.pk


@shapes.statement
def _load(access: Scope, model: type[Subject]) -> models.QuerySet[Any]:
    found = model.visible_to(access).filter(pk=compiled.Parameter("pk"))
    return found.select_related(*model.loaded_with) if model.loaded_with else found


def _locked(model: type[Subject], ids: object) -> models.QuerySet[Any, Any]:
    rows = model._default_manager.filter(pk__in=ids).order_by("pk")
    return rows.select_for_update(no_key=True).values_list("pk")


@compiled.statement
def _lock(model: type[Subject]) -> models.QuerySet[Any, Any]:
    return _locked(model, compiled.Ids("ids"))


@compiled.statement
def _foreign_keys(model: type[Subject], key: str) -> models.QuerySet[Any, Any]:
    return model._default_manager.filter(pk__in=compiled.Ids("ids")).values_list(key)
