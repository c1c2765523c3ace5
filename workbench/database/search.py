"""Search that ignores case, accents, punctuation and the order of words."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, cast
from unicodedata import normalize

from django.apps.registry import Apps
from django.contrib.postgres.indexes import GinIndex
from django.db import connection, migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Func, Q, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import LTrim, StrIndex
from django.db.models.lookups import Contains, GreaterThan
from django.db.models.sql import Query

from workbench.database import compiled

MOST_WORDS, MOST_LETTERS = 8, 400
TRIGRAM = 3
FEW = 1500
# For names that lists sort on. By bytes, Émile would come after Zoë.
ALPHABETICAL = "und-x-icu"

# Accents, and the vowel marks and stretching that Hebrew and Arabic are written with or without.
ACCENTS = r"\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
HYPHENS = r"\u002d\u2010-\u2015\u2043\u2212"
# Every mark that people type for an apostrophe, and for the glottal stop in Hawaiian names.
APOSTROPHES = r"\u0027\u0060\u00b4\u02b9-\u02bf\u02c8\u2018\u2019\u201b\u2032\ua78b\ua78c"
INVISIBLE = r"\u00ad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
HANGUL = r"\u1100-\u11ff"
IGNORED = f"[{ACCENTS}{HYPHENS}{APOSTROPHES}{INVISIBLE}]"
# Letters that Unicode does not take apart, and Arabic ones that keyboards differ on.
VARIANTS = (
    "øłđðħ\u0131ς\u06cc\u0649\u06a9\u0629\u0671",
    "olddhi\u03c3\u064a\u064a\u0643\u0647\u0627",
)
# What people put between or around names. A hyphen counts between two parts of a name.
GAPS = re.compile(
    r"[\s,;\"“”„«»()\[\]<>\u060c\u3001\uff0c]|[.:!?]+(?!\S)"
    rf"|(?<=[^\W\d]{{3}})[{HYPHENS}](?=[^\W\d]{{2}})|(?<=[^\W\d]{{2}})[{HYPHENS}](?=[^\W\d]{{3}})"
)

Table = type[models.Model]
# The name of a field to search, or a function that gives the ids of more rows that a text names.
Sought = str | Callable[[str], Sequence[int]]


class Folded(Func):
    """Its arguments as one plain, lower-case text that starts with a space.

    Korean is spaced freely, so the spaces within it go too. Its syllables become letters, which
    gives a name of two syllables enough of them for the index.

    Columns and indexes store its results, so a change to it needs `rebuild_search` in a migration.
    """

    # Most text is ASCII, and takes the short way to the same result. In the rest, the acute accent
    # goes first, since NFKD would leave a space in its place.
    template = (
        "(CASE WHEN (%(expressions)s) !~ '[^ -~]' "
        "THEN translate(lower(' ' || %(expressions)s), '-''`', '') "
        "ELSE replace(replace(replace(replace(translate(lower(regexp_replace("
        "normalize(replace(' ' || %(expressions)s, '\u00b4', ''), NFKD), "
        f"'{IGNORED}|(?<=[{HANGUL}]) +(?=[{HANGUL}])', '', 'g')), "
        f"'{VARIANTS[0]}', '{VARIANTS[1]}'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th') END)"
    )
    arg_joiner = " || ' ' || "
    output_field = models.TextField()

    def as_sql(self, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        sql, params = super().as_sql(*args, **kwargs)
        return sql, [*params] * self.template.count("%(expressions)s")


class NameKey(Func):
    """A number that is equal for two spellings of a person's name.

    It ignores what a search does, and also the order of the words and middle initials.
    """

    template = (
        "hashtextextended(array_to_tsvector(array_remove(string_to_array(translate(regexp_replace("
        r"%(expressions)s, '([^ ]) [a-z] | [a-z]\.', '\1 ', 'g'), ',.;()', '     '), ' '), ''"
        "))::text, 0)"
    )
    output_field = models.BigIntegerField()

    def __init__(self, name: Any) -> None:
        spaced = Func(name, template=f"regexp_replace(%(expressions)s, '[{HYPHENS}]', ' ', 'g')")
        super().__init__(Folded(spaced))


def name_keys(names: Collection[str]) -> dict[str, int]:
    """Return the `NameKey` of each of these names, in one query."""
    query = Query(None)
    key = NameKey(RawSQL("name", [])).resolve_expression(query)
    sql, _params = query.get_compiler(connection=connection).compile(key)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT name, {sql} FROM json_array_elements_text(%s) name", [json.dumps(list(names))]
        )
        return dict(cursor.fetchall())


def search_text(*fields: str) -> models.GeneratedField:
    return models.GeneratedField(
        expression=Folded(*fields), output_field=models.TextField(), db_persist=True
    )


def search_index(name: str) -> GinIndex:
    """For a large table. Each search reads all its pending entries, so they are kept few."""
    return GinIndex(
        fields=["search"], opclasses=["gin_trgm_ops"], name=name, gin_pending_list_limit=256
    )


def rebuild_search(app_label: str, *model_names: str) -> migrations.RunPython:
    """Return the migration step that works out these models' `search` columns afresh.

    It replaces each column, since an update would count as a change to every record.
    """

    def rebuild(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        for name in model_names:
            model = apps.get_model(app_label, name)
            editor.remove_field(model, model._meta.get_field("search"))
            editor.add_field(model, model._meta.get_field("search"))
            for index in model._meta.indexes:
                if "search" in index.fields:
                    editor.add_index(model, index)

    return migrations.RunPython(rebuild, migrations.RunPython.noop)


class Search:
    """One typed text, looked up once in each table that it is asked of."""

    def __init__(self, text: str) -> None:
        # What cannot be seen, such as a zero-width space, is taken for a gap between words.
        seen = (each if each.isprintable() else " " for each in text[:MOST_LETTERS])
        words = [word for word in GAPS.split("".join(seen)) if _letters(word)][:MOST_WORDS]
        # Symbols are not in the index, and an address's domain is in too much of it.
        heads = (re.sub(r"(?<=\w{3})@.*", "", word) for word in words)
        indexed = [head for head in heads if any(map(str.isalnum, head))]
        unindexed = [word for word in words if word not in indexed]
        self._text = text[:MOST_LETTERS]
        self._parts = [*indexed, *unindexed]
        self._shape = Shape(len(indexed), len(unindexed), all(map(_is_short, words)))
        self._found: dict[Table, list[int]] = {}

    def rows(self, model: Table, sought: Sequence[Sought]) -> Q:
        """Return a filter for the model's rows that the text matches."""
        matches = self._in_fields(model, [each for each in sought if isinstance(each, str)])
        named = [pk for each in sought if callable(each) for pk in each(self._text)]
        return matches | Q(_among("pk", named)) if named else matches

    def _in_fields(self, model: Table, fields: Sequence[str]) -> Q:
        """The model's rows that have every word in one of these fields.

        No index serves an OR across joined tables, so each `search_text` is searched alone for
        ids. A text that matches very many rows needs no index, since a page of them soon turns up.
        """
        if not self._parts:
            return Q(pk__in=[])
        if all(field.endswith("search") for field in fields):
            paths = {field: tuple(field.split("__")[:-1]) for field in fields}
            found = {path: self._ids(reduce(_beyond, path, model)) for path in paths.values()}
            if all(len(ids) <= FEW for ids in found.values()):
                return _leading_to(model, {path: ids for path, ids in found.items() if ids})
            fields = [field for field, path in paths.items() if found[path]]
        parts = [Value(part) for part in self._parts]
        return Q(*(self._shape.test(field, parts) for field in fields), _connector=Q.OR)

    def _ids(self, table: Table) -> list[int]:
        if table not in self._found:
            given = {str(place): part for place, part in enumerate(self._parts)}
            self._found[table] = [pk for (pk,) in _probe(table, self._shape).values(**given)]
        return self._found[table]


def matching(model: Table, text: str, fields: Sequence[Sought]) -> Q:
    return Search(text).rows(model, fields)


class Shape(NamedTuple):
    """What a search's statement depends on, besides the parts of the text."""

    indexed: int  # So many parts are asked of the index. The rest are only checked.
    unindexed: int
    at_starts: bool  # The index finds one or two letters only at the start of a word.

    def test(self, field: str, parts: Sequence[models.Expression]) -> Q:
        text = F(field) if field.endswith("search") else Folded(field)
        plain = [Folded(p) if self.at_starts else LTrim(Folded(p)) for p in parts]
        return Q(
            *(Contains(text, part) for part in plain[: self.indexed]),
            *(GreaterThan(StrIndex(text, part), 0) for part in plain[self.indexed :]),
        )


@compiled.query
def _probe(table: Table, shape: Shape) -> models.QuerySet[Any, Any]:
    places = range(shape.indexed + shape.unindexed)
    test = shape.test("search", [compiled.Given(str(place), models.TextField) for place in places])
    return table._default_manager.filter(test).order_by().values_list("pk")[: FEW + 1]


def _leading_to(model: Table, found: Mapping[tuple[str, ...], Sequence[int]]) -> Q:
    """Rows from which a path leads to one of its ids, as tests of the model's own keys alone."""
    tests = [_among("pk", found[()])] if () in found else []
    for key in sorted({path[0] for path in found if path}):
        further = {path[1:]: ids for path, ids in found.items() if path[:1] == (key,)}
        if list(further) == [()]:
            tests.append(_among(key, further[()]))
        else:
            table = _beyond(model, key)
            between = table._default_manager.filter(_leading_to(table, further))
            tests.append(_among(key, between.values_list("pk", flat=True)))
    return Q(*tests, _connector=Q.OR) if tests else Q(pk__in=[])


def _among(key: str, ids: Iterable[int]) -> Func:
    """As `__in`, with one parameter in place of hundreds.

    The subquery hides how many they are. The planner then fetches them and sorts, and never walks
    a whole index in the hope of meeting them early, when every Zoë is at its end.
    """
    return Func(
        F(key),
        Value("{" + ",".join(map(str, ids)) + "}"),
        template="%(expressions)s::bigint[])::bigint[])",
        arg_joiner=" = ANY((SELECT ",
        output_field=models.BooleanField(),
    )


def _beyond(model: Table, key: str) -> Table:
    return cast(Table, model._meta.get_field(key).related_model)


def _letters(word: str) -> str:
    """Return the word without what a search ignores. An empty word would match everything."""
    return re.sub(IGNORED, "", normalize("NFKD", word)).strip()


def _is_short(word: str) -> bool:
    letters = _letters(word)
    return letters[0].isalnum() and sum(map(str.isalnum, letters)) < TRIGRAM
