import re
import tomllib

import pytest
from babel.messages import Catalog

from tests.support.english import english_in
from workbench.authority import policy
from workbench.locale import catalogues

UPDATE = "Run python -m workbench.locale, translate what it lists, and run it again."
TEMPLATES = [path for package in catalogues.PACKAGES for path in package.rglob("*.html")]
MARKED_OR_UNSEEN = re.compile(
    r"{% (blocktranslate|comment)\b.*?{% end\1 %}|{%.*?%}|{{.*?}}|{#.*?#}", re.DOTALL
)


@pytest.fixture(scope="module")
def korean():
    (path,) = catalogues.paths()
    return catalogues.read(path)


def texts(catalogue):
    return {(each.context, each.id) for each in catalogue if each.id}


def test_the_catalogue_has_just_the_texts_that_the_source_marks(korean):
    assert texts(korean) ^ texts(catalogues.marked()) == set(), UPDATE


def test_every_text_is_translated(korean):
    assert catalogues.untranslated(korean) == [], UPDATE


def test_every_translation_keeps_its_placeholders_and_tags(korean):
    assert catalogues.misshapen(korean) == []


def test_an_empty_or_fuzzy_translation_is_found():
    catalogue = Catalog()
    catalogue.add("Empty", "")
    catalogue.add("Fuzzy", "흐림", flags=["fuzzy"])
    catalogue.add(("Row", "Rows"), ("",))
    catalogue.add("Done", "완료")
    assert catalogues.untranslated(catalogue) == ["Empty", "Fuzzy", "Rows"]


@pytest.mark.parametrize(
    ("text", "translation"),
    [("%(n)d rows", "행"), ("%s of %d", "%d의 %s"), ("<code>x</code>", "<code>x"), ("1", "1%s")],
)
def test_a_translation_that_would_break_its_text_is_found(text, translation):
    catalogue = Catalog()
    catalogue.add(text, translation)
    assert catalogues.misshapen(catalogue) == [text]


def test_no_template_has_english_that_is_not_marked():
    found = {
        path: english_in(MARKED_OR_UNSEEN.sub(" ", path.read_text(encoding="utf-8")))
        for path in TEMPLATES
    }
    assert {path: bare for path, bare in found.items() if bare} == {}


def test_all_the_default_policys_wording_is_in_korean_too():
    def in_english_only(table):
        for key, value in table.items():
            if isinstance(value, dict):
                yield from (
                    [key] if "en" in value and not value.get("ko") else in_english_only(value)
                )

    default = tomllib.loads(policy.default_text(time_zone="Asia/Seoul", currency="KRW"))
    assert list(in_english_only(default)) == []
