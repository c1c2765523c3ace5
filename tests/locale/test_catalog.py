import re
import shutil
import subprocess
import tomllib

import pytest
from babel.messages import Catalog

from tests.support import catalogs
from tests.support.english import english_in
from tests.support.processes import ROOT
from workbench.authority import policy

UPDATE = "Run scripts/translate, fill in the empty translations, and run it again."
TEMPLATES = list((ROOT / "templates").rglob("*.html"))
MARKED_OR_UNSEEN = re.compile(
    r"{% (blocktranslate|comment)\b.*?{% end\1 %}|{%.*?%}|{{.*?}}|{#.*?#}", re.DOTALL
)


@pytest.fixture(scope="module")
def korean():
    return catalogs.korean()


def texts(catalog):
    return {(each.context, each.id) for each in catalog if each.id}


def test_the_catalog_has_just_the_texts_that_the_source_marks_and_is_compiled(korean, tmp_path):
    copy = shutil.copytree(ROOT / "locale", tmp_path / "locale")
    subprocess.run([ROOT / "scripts/translate", copy], check=True)
    assert texts(korean) ^ texts(catalogs.korean(copy)) == set(), UPDATE
    compiled = catalogs.KOREAN.replace(".po", ".mo")
    assert (copy / compiled).read_bytes() == (ROOT / "locale" / compiled).read_bytes(), UPDATE


def test_every_text_is_translated(korean):
    assert catalogs.untranslated(korean) == [], UPDATE


def test_every_translation_keeps_its_placeholders_and_tags(korean):
    assert catalogs.misshapen(korean) == []


def test_an_empty_or_fuzzy_translation_is_found():
    catalog = Catalog()
    catalog.add("Empty", "")
    catalog.add("Fuzzy", "흐림", flags=["fuzzy"])
    catalog.add(("Row", "Rows"), ("",))
    catalog.add("Done", "완료")
    assert catalogs.untranslated(catalog) == ["Empty", "Fuzzy", "Rows"]


@pytest.mark.parametrize(
    ("text", "translation"),
    [("%(n)d rows", "행"), ("%s of %d", "%d의 %s"), ("<code>x</code>", "<code>x"), ("1", "1%s")],
)
def test_a_translation_that_would_break_its_text_is_found(text, translation):
    catalog = Catalog()
    catalog.add(text, translation)
    assert catalogs.misshapen(catalog) == [text]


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


def test_the_catalog_holds_the_texts_of_code_and_of_templates(korean):
    assert korean["Sign in"].string == "로그인"
    assert "Skip to the content" in korean
    assert "You do not have permission to do this." in korean
    assert korean["%(rows)s row on this page."].pluralizable
