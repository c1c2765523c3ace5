"""The policy's section for the wording of notices."""

import re
from collections.abc import Iterator
from typing import Self

from django.utils.translation import gettext
from pydantic import model_validator

from deliveries.kinds import COMMON_PLACEHOLDERS, KINDS, WORDING_FILES
from workbench.authority.policy import (
    LocalizedText,
    PolicyFault,
    PolicyTable,
    Section,
    raise_faults,
)

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Wording(PolicyTable):
    subject: LocalizedText
    body: LocalizedText


class Notices(Section):
    key = "notices"
    fixed_key_tables = ("wording",)
    position = 2

    wording: dict[str, Wording]

    @classmethod
    def default_text(cls) -> str:
        own = [path.read_text(encoding="utf-8") for path in WORDING_FILES]
        return "\n".join([super().default_text(), *own])

    @model_validator(mode="after")
    def every_kind_can_be_written(self) -> Self:
        raise_faults(self._faults())
        return self

    def _faults(self) -> Iterator[PolicyFault]:
        needed = {code for code, kind in KINDS.items() if kind.placeholders}
        for kind in sorted(self.wording.keys() ^ needed):
            why = gettext("The wording for %s is missing or not needed.") % kind
            yield PolicyFault((self.key, "wording", kind), why)
        for kind in sorted(self.wording.keys() & needed):
            for part, words in self.wording[kind]:
                for language, text in words.items():
                    if why := fault_of(kind, text):
                        yield PolicyFault((self.key, "wording", kind, part, language), why)


def fault_of(kind: str, text: str) -> str:
    """Return why a text cannot be this kind's subject or body, or a blank if it can."""
    known = (*COMMON_PLACEHOLDERS, *KINDS[kind].placeholders)
    if unknown := set(PLACEHOLDER.findall(text)).difference(known):
        words = {"name": min(unknown), "known": ", ".join(sorted(known))}
        return gettext("This notice has no placeholder {%(name)s}. It has %(known)s.") % words
    if {"{", "}"} & set(PLACEHOLDER.sub("", text)):
        return gettext("A brace, { or }, is not part of a placeholder. Remove it.")
    return "" if text.strip() else gettext("%s has an empty subject or body.") % kind
