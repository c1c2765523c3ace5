"""The versioned TOML document that holds what differs between agencies.

Each app adds a typed section by subclassing `Section`, with its default text in a
`policy.toml` beside the class.

Every stored version must open in every later build. So a model's checks are never tightened: a
new check goes in `check_proposal`, which only proposals meet, and a new field of a nested model has
a default.
"""

import inspect
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from string import Template
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, cast
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError, numbers
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from workbench.authority.models import PolicyVersion
from workbench.authority.refusals import Invalid
from workbench.tables import known_encoding

# The parser's time and memory grow with the square of a dotted key's length.
MAX_KEY_PARTS = 32
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}")

SECTIONS: dict[str, type["Section"]] = {}


# The keys that lead to a setting, as in ("reviews", "grace_days").
Keys = tuple[str, ...]
Document = dict[str, Any]


class PolicyFault(NamedTuple):
    """One thing that is wrong with a policy, and the keys of the setting that it is in."""

    keys: Keys
    why: str

    def __str__(self) -> str:
        return f"{'.'.join(self.keys)}: {self.why}" if self.keys else self.why


class InvalidPolicy(Invalid):
    """A refusal that lists everything that is wrong with a policy."""

    def __init__(self, faults: Sequence[PolicyFault]) -> None:
        super().__init__(" ".join(map(str, faults)))
        self.faults = faults


def raise_faults(faults: Iterator[PolicyFault] | Sequence[PolicyFault]) -> None:
    """Raise `InvalidPolicy` if there are any faults."""
    if found := list(faults):
        raise InvalidPolicy(found)


class PolicyTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Section(PolicyTable):
    """A top-level table of the policy. Defining a subclass registers it."""

    key: ClassVar[str]
    # The tables whose keys the build defines, such as action codes, and the agency does not.
    fixed_key_tables: ClassVar[tuple[str, ...]] = ()
    # Whether an entry may be left out of such a table on purpose, with no default in its place.
    allows_omissions: ClassVar[bool] = False
    position: ClassVar[int] = 0  # Its place in the default text, which has long sections last.

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        SECTIONS[cls.key] = cls

    @classmethod
    def default_text(cls) -> str:
        return Path(inspect.getfile(cls)).with_name("policy.toml").read_text(encoding="utf-8")

    @classmethod
    def defaults_in(cls, currency: str) -> Mapping[str, object]:
        """Return the values in its default text that depend on the agency's currency."""
        return {}

    @classmethod
    def upgrade_keys(cls, default: Document) -> Iterator[Keys]:
        """Yield the keys of what an upgrade adds, whole, to a policy that lacks it."""
        for name, value in default.items():
            yield (cls.key, name)
            if name in cls.fixed_key_tables:
                yield from ((cls.key, name, entry) for entry in value)

    def check_proposal(self, in_force: "Policy") -> None:
        """Raise `InvalidPolicy` if this proposed section would not fit the existing records."""


def _known_currency(code: str) -> str:
    if not numbers.is_currency(code) or numbers.get_currency_precision(code) > 2:
        raise ValueError(_("%r is not a currency code with at most two decimal places.") % code)
    return code


def _known_language(code: str) -> str:
    try:
        Locale.parse(code)
    except (UnknownLocaleError, ValueError) as error:
        raise ValueError(_("%r is not a language code, such as en.") % code) from error
    return code


def _named_zone(zone: ZoneInfo) -> ZoneInfo:
    if zone.key in ("localtime", "Factory"):
        raise ValueError(_("Name the zone, since machines must agree on the business day."))
    return zone


Language = Annotated[str, AfterValidator(_known_language)]
# One phrase in several languages. The first stands in for any that is missing.
LocalizedText = Annotated[
    dict[Language, Annotated[str, Field(pattern=r"^[^\x00]*$")]], Field(min_length=1)
]


def localize(words: LocalizedText, language: str | None = None) -> str:
    """Return the text in this language or the active one, or else in its first language."""
    return words.get(language or get_language()) or next(iter(words.values()))


class Agency(Section):
    key = "agency"

    name: LocalizedText
    time_zone: Annotated[ZoneInfo, AfterValidator(_named_zone)]
    currency: Annotated[str, AfterValidator(_known_currency)]
    languages: list[Language] = Field(min_length=1)
    legacy_encoding: Annotated[str, AfterValidator(known_encoding)]

    def check_proposal(self, in_force: "Policy") -> None:
        if self.currency != in_force.agency.currency:
            why = _("The currency cannot change, since amounts are recorded in it.")
            raise InvalidPolicy([PolicyFault((self.key, "currency"), why)])


S = TypeVar("S", bound=Section)


@dataclass(frozen=True, eq=False)
class Policy:
    version: int
    sections: dict[str, Section]

    def __getitem__(self, section: type[S]) -> S:
        return cast(S, self.sections[section.key])

    @cached_property
    def agency(self) -> Agency:
        return self[Agency]


def default_text(*, time_zone: str, currency: str) -> str:
    in_order = sorted(SECTIONS.values(), key=lambda section: section.position)
    text = "\n".join(section.default_text() for section in in_order)
    # A JSON string is also a TOML string.
    values: dict[str, object] = {
        "time_zone": json.dumps(time_zone),
        "currency": json.dumps(currency),
    }
    for section in in_order:
        values.update(section.defaults_in(currency))
    return Template(text).substitute(values)


def default_text_for(document: Document) -> str:
    """Return this build's default text, in this document's time zone and currency."""
    asked = {name: value_at(document, (Agency.key, name)) for name in ("time_zone", "currency")}
    raise_faults(
        [PolicyFault((Agency.key, name), _("It is missing.")) for name in asked if not asked[name]]
    )
    return default_text(**asked)


def value_at(document: Document, keys: Keys) -> Any:
    """Return the value at these keys, or None if there is none. TOML has no null."""
    value: Any = document
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def missing_keys(document: Document, default: Document) -> Iterator[Keys]:
    """Yield the build's keys that the document lacks, each table before what is in it."""
    for key, section in SECTIONS.items():
        for keys in ((key,), *section.upgrade_keys(default.get(key, {}))):
            if value_at(document, keys) is None:
                yield keys


def is_optional(keys: Keys) -> bool:
    """Return whether an agency may leave this setting out on purpose."""
    return len(keys) > 2 and SECTIONS[keys[0]].allows_omissions


def retired_keys(document: Document, default: Document) -> Iterator[Keys]:
    """Yield the document's keys that this build does not know."""
    for key, table in document.items():
        if not (section := SECTIONS.get(key)):
            yield (key,)
            continue
        yield from ((key, name) for name in table if name not in section.model_fields)
        for name in section.fixed_key_tables:
            entries = table.get(name, ())
            yield from ((key, name, each) for each in entries if each not in default[key][name])


def parse(text: str) -> dict[str, Section]:
    """Parse a new text, which must have all that this build needs and nothing else."""
    return _validate(read_toml(text))


def read_toml(text: str) -> Document:
    if _LONG_KEY.search(text):
        raise InvalidPolicy([PolicyFault((), _("A key has more than %d parts.") % MAX_KEY_PARTS)])
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidPolicy([PolicyFault((), _("This is not valid TOML: %s.") % error)]) from error


def parse_stored(text: str) -> dict[str, Section]:
    """Parse a text that any build stored. A setting that it lacks gets this build's default."""
    document = read_toml(text)
    default = tomllib.loads(default_text_for(document))
    for keys in list(retired_keys(document, default)):
        del value_at(document, keys[:-1])[keys[-1]]
    for keys in missing_keys(document, default):
        if not is_optional(keys):
            is_table = isinstance(value := value_at(default, keys), dict)
            is_emptied = is_table and SECTIONS[keys[0]].allows_omissions
            set_at(document, keys, {} if is_emptied else value)
    return _validate(document)


def set_at(document: Document, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        document = document.setdefault(key, {})
    document[keys[-1]] = value


@lru_cache(maxsize=8)
def load(version: int, digest: str) -> Policy:
    """Return a published version, parsed. It never changes, so the cache cannot go stale."""
    return Policy(version, parse_stored(PolicyVersion.objects.get(pk=version, digest=digest).text))


def _validate(document: Document) -> dict[str, Section]:
    unknown = [key for key in document if key not in SECTIONS]
    faults = [PolicyFault((key,), _("This is an unknown section: %s.") % key) for key in unknown]
    sections = {}
    for key, section in SECTIONS.items():
        try:
            sections[key] = section.model_validate(document.get(key, {}))
        except ValidationError as error:
            faults += (_as_fault(key, each) for each in error.errors())
        except InvalidPolicy as error:
            faults += error.faults
    raise_faults(faults)
    return sections


_WHOLE_NUMBER = gettext_lazy("It must be a whole number, without quotes.")
_BOOLEAN = gettext_lazy("It must be true or false, without quotes.")
_TABLE = gettext_lazy("It must be a table of keys and values.")
# These replace pydantic's own messages, which are only in English and speak of Python.
_MESSAGES = {
    "missing": gettext_lazy("It is missing."),
    "extra_forbidden": gettext_lazy("There is no such setting."),
    "greater_than_equal": gettext_lazy("It must be at least %(ge)s."),
    "less_than_equal": gettext_lazy("It must be at most %(le)s."),
    "too_short": gettext_lazy("It must have at least %(min_length)s."),
    "enum": gettext_lazy("It must be one of %(expected)s."),
    "zoneinfo_str": gettext_lazy("It must be a time zone, such as America/Chicago."),
    "string_type": gettext_lazy("It must be text, in quotes."),
    "string_pattern_mismatch": gettext_lazy("It has a character that cannot be used here."),
    "string_too_long": gettext_lazy("It must have at most %(max_length)s characters."),
    "list_type": gettext_lazy("It must be a list, in square brackets."),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), _WHOLE_NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), _BOOLEAN),
    **dict.fromkeys(("dict_type", "model_type"), _TABLE),
}


def _as_fault(section: str, error: ErrorDetails) -> PolicyFault:
    keys = (section, *(key for key in error["loc"] if isinstance(key, str) and key != "[key]"))
    if sentence := _MESSAGES.get(error["type"]):
        facts = {
            key: str(fact).replace("' or '", "', '") for key, fact in error.get("ctx", {}).items()
        }
        return PolicyFault(keys, str(sentence) % facts)
    if error["type"] == "value_error":
        return PolicyFault(keys, error["msg"].removeprefix("Value error, "))
    return PolicyFault(keys, _("This value cannot be used here."))


def leaf_keys(value: Any, keys: Keys = ()) -> Iterator[Keys]:
    """Yield the keys of every value in a table, at any depth. An empty table is a value."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from leaf_keys(inner, (*keys, key))
    else:
        yield keys
