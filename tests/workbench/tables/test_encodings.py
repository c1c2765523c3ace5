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


@pytest.mark.parametrize("encoding", sorted(ENCODINGS.keys() - {"cp1252"}))
def test_a_file_in_another_code_page_is_refused(read, encoding):
    with pytest.raises(BadFile, match="--encoding"):
        names_in(read(saved(NAMES[encoding], encoding), COLUMNS))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "mac-roman") for name in ("María", "Peña", "Díaz", "Gómez", "Björn", "Zoë")),
        *((name, "cp850") for name in ("González", "João", "Müller", "Ángel", "Zoë")),
        *((name, "mac-roman") for name in ("Luís", "Ana Solís", "Günther", "Raúl", "Miró")),
        *((name, "mac-roman") for name in ("Álvarez", "Óscar", "GARCÍA", "LÓPEZ", "JOÃO")),
        *((name, "cp850") for name in ("Weiß", "Strauß", "Simões", "Úrsula Ruiz", "MARTÍNEZ")),
        *((name, "cp1250") for name in ("Dvořák", "Łukasz", "Żaneta", "Černý")),
        *((name, "cp1250") for name in ("Petrović", "Cătălin", "Győző")),
        ("Doğan", "cp1254"),
        ("Иван", "cp1251"),
        ("이준", "cp949"),
    ],
)
def test_one_name_in_another_code_page_is_enough_to_be_asked(read, name, encoding):
    with pytest.raises(BadFile, match=r"Row 2, column name: .* --encoding"):
        names_in(read(saved([name], encoding), COLUMNS))


def test_an_unusual_spelling_is_read_once_its_encoding_is_named(read):
    names = ["Guðrún Þórsdóttir", "Ka\u2019iulani"]
    with pytest.raises(BadFile, match="cp1252 if this spelling is right"):
        names_in(read(saved(names, "cp1252"), COLUMNS))
    assert names_in(read(saved(names, "cp1252"), COLUMNS, encoding="cp1252")) == names


@pytest.mark.parametrize(
    "name",
    [
        "Zoë",
        "José Muñoz",
        "François",
        "Søren",
        "João Simões",
        "O\u2019Test",
        "Pat\xa0Sample",
        "£ 600",
        "Núñez-Müller",
        "St John\u2019s Road Nº 5",
        "Hélène Lebœuf",
        "D\u00b4Arcy",
        "Mª José Sáez",
        "Maria\xa0da Conceição",
        "JÜRGEN WEIß",
        "4 rue de l\u2019hôpital",
        "“Pat” Smith\u2013Jones",
    ],
)
def test_a_name_in_the_usual_code_page_needs_no_setting(read, name):
    assert names_in(read(saved([name], "cp1252"), COLUMNS)) == [name.replace("\xa0", " ")]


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


def test_an_invisible_character_or_a_dash_does_not_make_an_accented_name(read):
    table = read(saved(["a@exam\u200bple.org", "ZW\u20111", "Zoë"], "utf-8"), COLUMNS)
    names_in(table)
    assert table.accented_names == ["Zoë"]


def test_the_examples_are_few_and_include_an_accent_that_comes_late(read):
    table = read(saved([*(f"Zoë {n}" for n in range(500)), "Pat", "Muñoz"], "utf-8"), COLUMNS)
    names_in(table)
    assert table.accented_names == [*(f"Zoë {n}" for n in range(10)), "Muñoz"]
