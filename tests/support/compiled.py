"""Run compiled statements as plain querysets, so that a test can compare the two."""

from contextlib import contextmanager
from unittest.mock import patch

from workbench.authority import shapes
from workbench.database import compiled


class Uncompiled:
    """Stands in for `compiled.Statement`, and leaves running the queryset to Django."""

    def __init__(self, queryset, plan_by_ids):
        self.queryset = queryset

    def bind(self, values):
        return self

    def values(self, **values):
        def parameter(self, *compiling):
            return "%s", [values[self.name]]

        def ids(self, *compiling):
            return f"({self.joined(values) or 'NULL'})", []

        with (
            patch.object(compiled.Parameter, "as_sql", parameter),
            patch.object(compiled.Ids, "as_sql", ids),
        ):
            return list(self.queryset.all())

    models = values


@contextmanager
def plain_querysets():
    """Build every statement afresh, from the reader's own `AccessContext`."""
    with (
        patch.object(compiled, "Statement", Uncompiled),
        patch.object(compiled, "get_language", object),  # So that nothing is found in the cache.
        patch.object(shapes.Shape, "of", lambda access: access),
    ):
        yield
