"""A file that is not Unicode gives the right names, or a refusal that names the cause."""

import pytest

from workbench.tables import ENCODINGS, BadFile, Column

COLUMNS = [Column("name", required=True)]
NAMES = {
    "cp1252": ["José Muñoz", "Renée Müller"],
    "mac-roman": ["José Muñoz", "Renée Müller"],
    "cp850": ["José Muñoz", "Inés Gómez"],
    "cp437": ["José Muñoz", "Inés Gómez"],
    "cp1250": ["Łukasz Dąbrowski", "Jiří Dvořák"],
    "cp1257": ["Jānis Bērziņš", "Rūta Žukauskaitė"],
    "cp1254": ["Ayşe Şahin", "Çağla Doğan"],
    "cp1251": ["Ирина Петрова", "Иван Ким"],
    "cp949": ["김민지", "이준"],
    "cp932": ["山田 太郎", "佐藤 花子"],
}


def saved(names, encoding):
    return "\r\n".join(["name", *names]).encode(encoding)


def names_in(table):
    """Return the names, or raise the problems of the rows."""
    if problems := [problem for row in table for problem in row.problems]:
        raise BadFile(problems)
    return [row.values["name"] for row in table]


@pytest.mark.parametrize("setting", ["encoding", "legacy_encoding"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_file_in_the_named_encoding_is_read(read, encoding, setting):
    table = read(saved(NAMES[encoding], encoding), COLUMNS, **{setting: encoding})
    assert names_in(table) == table.accented_names == NAMES[encoding]


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "cp437", "cp1250", "cp1251", "cp949"])
def test_a_file_in_another_code_page_is_refused(read, encoding):
    with pytest.raises(BadFile, match="--encoding"):
        names_in(read(saved(NAMES[encoding], encoding), COLUMNS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_unicode_file_is_read_whatever_code_page_is_named(read, encoding):
    assert names_in(read(saved(["Zoë"], encoding), COLUMNS, encoding="mac-roman")) == ["Zoë"]


def test_a_file_that_the_named_encoding_cannot_read_is_refused(read):
    with pytest.raises(BadFile, match="not in the encoding utf-16"):
        read(saved(["Zoë"], "cp1252"), COLUMNS, encoding="utf-16")


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_a_garbled_name_that_was_saved_again_as_unicode_is_refused(read, encoding):
    garbled = "José".encode(encoding).decode("cp1252")
    with pytest.raises(BadFile, match="garbled"):
        names_in(read(saved([garbled], "utf-8"), COLUMNS))


def test_the_examples_are_few_and_include_an_accent_that_comes_late(read):
    table = read(saved([*(f"Zoë {n}" for n in range(500)), "Pat", "Muñoz"], "utf-8"), COLUMNS)
    names_in(table)
    assert table.accented_names == [*(f"Zoë {n}" for n in range(10)), "Muñoz"]
