"""Search that ignores case, accents, punctuation and the order of words."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, cast
from unicodedata import normalize

from django.apps.registry import Apps
from django.contrib.postgres.indexes import GinIndex
from django.db import connection, migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Func, Q, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import LTrim, StrIndex
from django.db.models.lookups import Contains, GreaterThan

from workbench.database import compiled

MAX_WORDS, MAX_LETTERS = 8, 400
TRIGRAM = 3
MAX_IDS = 1500  # A text that matches more rows than this is tested row by row.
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
    """Joins its arguments into one plain, lower-case text that starts with a space.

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
    """Gives a number that is equal for two spellings of a person's name.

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
    sql = compiled.sql_of(NameKey(RawSQL("name", [])))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT name, {sql} FROM json_array_elements_text(%s) name", [json.dumps(list(names))]
        )
        return dict(cursor.fetchall())


def search_text(*fields: str) -> models.GeneratedField:
    """Return the `search` column of a model whose rows are found by these fields."""
    return models.GeneratedField(
        expression=Folded(*fields), output_field=models.TextField(), db_persist=True
    )


def search_index(name: str) -> GinIndex:
    """Return the index of a large table's `search` column."""
    # Each search reads all the index's pending entries, so they are kept few.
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
    """One typed text, which is looked up at most once in each table."""

    def __init__(self, text: str) -> None:
        self._text = text[:MAX_LETTERS]
        # What cannot be seen, such as a zero-width space, is taken for a gap between words.
        printable = "".join(each if each.isprintable() else " " for each in self._text)
        words = [word for word in GAPS.split(printable) if _letters(word)][:MAX_WORDS]
        # Symbols are not in the index, and an address's domain is in too much of it.
        heads = (re.sub(r"(?<=\w{3})@.*", "", word) for word in words)
        self._indexed = [head for head in heads if any(map(str.isalnum, head))]
        self._unindexed = [word for word in words if word not in self._indexed]
        # The index finds one or two letters only at the start of a word.
        self._only_at_starts = all(map(_is_short, words))
        self._found: dict[Table, list[int]] = {}

    def rows(self, model: Table, sought: Sequence[Sought]) -> Q:
        """Return a filter for the model's rows that the text matches."""
        matches = self._in_fields(model, [each for each in sought if isinstance(each, str)])
        named = [pk for each in sought if callable(each) for pk in each(self._text)]
        return matches | Q(_among("pk", named)) if named else matches

    def _in_fields(self, model: Table, fields: Sequence[str]) -> Q:
        """Match the model's rows that have every word in one of these fields.

        No index serves an OR across joined tables, so each `search_text` is searched alone for
        ids. A text that matches very many rows needs no index, since a page of them soon turns up.
        """
        if not (self._indexed or self._unindexed):
            return Q(pk__in=[])
        if all(field.endswith("search") for field in fields):
            paths = {field: tuple(field.split("__")[:-1]) for field in fields}
            found = {path: self._ids(reduce(_related, path, model)) for path in paths.values()}
            if all(len(ids) <= MAX_IDS for ids in found.values()):
                return _leading_to(model, {path: ids for path, ids in found.items() if ids})
            fields = [field for field, path in paths.items() if found[path]]
        return reduce(or_, map(self._in_field, fields))

    def _in_field(self, field: str) -> Q:
        text = F(field) if field.endswith("search") else Folded(field)

        def folded(word: str) -> Func:
            return Folded(Value(word)) if self._only_at_starts else LTrim(Folded(Value(word)))

        return Q(
            *(Contains(text, folded(word)) for word in self._indexed),
            *(GreaterThan(StrIndex(text, folded(word)), 0) for word in self._unindexed),
        )

    def _ids(self, table: Table) -> list[int]:
        if table not in self._found:
            rows = table._default_manager.filter(self._in_field("search")).order_by()
            self._found[table] = list(rows.values_list("pk", flat=True)[: MAX_IDS + 1])
        return self._found[table]


def matching(model: Table, text: str, fields: Sequence[Sought]) -> Q:
    """Return a filter for the model's rows that a typed text matches."""
    return Search(text).rows(model, fields)


def _leading_to(model: Table, found: Mapping[tuple[str, ...], Sequence[int]]) -> Q:
    """Match the rows from which a path leads to one of its ids, by the model's own keys alone."""
    tests = [_among("pk", found[()])] if () in found else []
    for key in sorted({path[0] for path in found if path}):
        further = {path[1:]: ids for path, ids in found.items() if path[:1] == (key,)}
        if list(further) == [()]:
            tests.append(_among(key, further[()]))
        else:
            table = _related(model, key)
            between = table._default_manager.filter(_leading_to(table, further))
            tests.append(_among(key, between.values_list("pk", flat=True)))
    return reduce(or_, map(Q, tests)) if tests else Q(pk__in=[])


def _among(key: str, ids: Iterable[int]) -> Func:
    """Match as `__in` does, with one parameter in place of hundreds.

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


def _related(model: Table, key: str) -> Table:
    return cast(Table, model._meta.get_field(key).related_model)


def _letters(word: str) -> str:
    """Return the word without what a search ignores. An empty word would match everything."""
    return re.sub(IGNORED, "", normalize("NFKD", word)).strip()


def _is_short(word: str) -> bool:
    letters = _letters(word)
    return letters[0].isalnum() and sum(map(str.isalnum, letters)) < TRIGRAM
