"""Reads the Korean catalog, and finds what is wrong with its translations."""

import re

from babel.messages import pofile

from tests.support.processes import ROOT

KOREAN = "ko/LC_MESSAGES/django.po"
UNNAMED = re.compile(r"%[.\d]*[a-z%]")
MOVABLE = re.compile(r"%\(\w+\)[.\d]*[a-z]|</?(?:a|code|em|strong)\b[^>]*>|`[^`]+`")


def korean(folder=ROOT / "locale"):
    with (folder / KOREAN).open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def untranslated(catalog):
    return [text for text, forms in _texts(catalog) if not (forms and all(forms))]


def misshapen(catalog):
    """Return the texts whose translation would lose a value or a tag, or fail when filled in."""

    def shape(text):
        return UNNAMED.findall(text), sorted(MOVABLE.findall(text))

    return [
        text
        for text, forms in _texts(catalog)
        if any(form and shape(form) != shape(text) for form in forms)
    ]


def _texts(catalog):
    for message in catalog:
        # The plural stands for a counted text, since the singular may leave its number out.
        if text := message.id if isinstance(message.id, str) else message.id[-1]:
            given = () if message.fuzzy else message.string or ()
            yield text, [given] if isinstance(given, str) else list(given)
