"""Reading a batch of rows for the sender."""

from collections.abc import Collection
from functools import cache
from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet

from deliveries.ledger.models import Delivery
from workbench.database import compiled


def read(ids: Collection[int], *relations: str) -> list[Delivery]:
    """As `select_related` would, but making each related record once."""
    if not ids:
        return []
    own = _columns(Delivery)
    fields: list[Any] = [Delivery._meta.get_field(name) for name in relations]
    related = [(field, _columns(field.related_model)) for field in fields]
    made: dict[tuple[str, int], Model] = {}
    rows = []
    for values in _reading(relations).values(ids=ids):
        row, start = Delivery.from_db(connection.alias, own, values[: len(own)]), len(own)
        for field, columns in related:
            key = field.name, getattr(row, field.attname)
            if key[1] is not None and key not in made:
                part = values[start : start + len(columns)]
                made[key] = field.related_model.from_db(connection.alias, columns, part)
            field.set_cached_value(row, made.get(key))
            start += len(columns)
        rows.append(row)
    return rows


@compiled.lookup
def _reading(relations: tuple[str, ...]) -> QuerySet[Delivery, Any]:
    columns = list(_columns(Delivery))
    for name in relations:
        model: Any = Delivery._meta.get_field(name).related_model
        columns += [f"{name}__{column}" for column in _columns(model)]
    rows = Delivery.objects.filter(pk__in=compiled.GivenIds("ids"))
    return rows.order_by("pk").values_list(*columns)


@cache
def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]
