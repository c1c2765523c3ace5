import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message, mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / name for name in ("workbench", "deliveries", "reviews", "cutover", "templates")]
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    **{
        f"{name}_lazy": DEFAULT_KEYWORDS[name]
        for name in ("gettext", "ngettext", "pgettext", "npgettext")
    },
    "gettext_noop": None,
}
UNNAMED = re.compile(r"%[.\d]*[a-z%]")
MOVABLE = re.compile(r"%\(\w+\)[.\d]*[a-z]|</?(?:a|code|em|strong)\b[^>]*>|`[^`]+`")


def paths() -> list[Path]:
    return sorted(ROOT.glob("locale/*/LC_MESSAGES/django.po"))


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def compiled(catalogue: Catalog) -> bytes:
    mofile.write_mo(made := BytesIO(), catalogue, use_fuzzy=False)
    return made.getvalue()


def marked() -> Catalog:
    """Every text that the source marks for translation, with the files that use it."""
    found = Catalog()
    for name, code in _sources():
        for _line, text, notes, context in extract(
            "python", BytesIO(code.encode()), KEYWORDS, comment_tags=["Translators:"]
        ):
            found.add(text, locations=[(name, 0)], auto_comments=notes, context=context)
    return found


def update(path: Path, source: Catalog) -> Catalog:
    catalogue = read(path)
    catalogue.update(source, no_fuzzy_matching=True, update_creation_date=False)
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=100, ignore_obsolete=True, no_location=True)
    path.with_suffix(".mo").write_bytes(compiled(read(path)))
    return catalogue


def untranslated(catalogue: Catalog) -> list[str]:
    forms = (_forms(each) for each in catalogue if each.id)
    return [text for text, translations in forms if not (translations and all(translations))]


def misshapen(catalogue: Catalog) -> list[str]:
    """Texts whose translation would lose a value or a tag, or fail when it is filled in."""

    def shape(text: str) -> tuple[list[str], list[str]]:
        return UNNAMED.findall(text), sorted(MOVABLE.findall(text))

    return [
        text
        for text, translations in (_forms(each) for each in catalogue if each.id)
        if any(one and shape(one) != shape(text) for one in translations)
    ]


def _forms(message: Message) -> tuple[str, list[str]]:
    """The plural stands for a counted text, since the singular may leave its number out."""
    text = message.id if isinstance(message.id, str) else message.id[-1]
    given = () if message.fuzzy else message.string or ()
    return text, [given] if isinstance(given, str) else list(given)


def _sources() -> Iterator[tuple[str, str]]:
    for package in PACKAGES:
        for path in sorted([*package.rglob("*.py"), *package.rglob("*.html")]):
            code = path.read_text(encoding="utf-8")
            if path.suffix == ".html":
                # Django turns a template into something like Python, but keeps its indentation.
                code = re.sub(r"(?m)^[ \t]+", "", templatize(code))
            if "migrations" not in path.parts:
                yield path.relative_to(package.parent).as_posix(), code
