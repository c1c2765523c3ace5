"""The database's owner changes the journal or its seals."""

import pytest

from tests.support import make
from tests.support.seals import as_owner, entries, found, said, sealed
from workbench.authority.refusals import Invalid
from workbench.journal.models import Entry
from workbench.journal.signing import SIGNED
from workbench.seals import sealing
from workbench.seals.models import Seal
from workbench.seals.report import MOST_NAMED
from workbench.seals.verifying import mark_now, verify

COPIED = ", ".join([*SIGNED[1:], "mac"])


@pytest.fixture
def ids(agency):
    """Seal 1 is the installation's. Seals 2, 3 and 4 have three of these entries each."""
    sealed()
    made = []
    for _ in range(3):
        made += entries(3)
        sealed()
    assert found() == []
    return made


def copy_entry(pk, *, to):
    as_owner(
        f"INSERT INTO journal_entry (id, {COPIED}) "
        f"SELECT {to}, {COPIED} FROM journal_entry WHERE id = {pk}"
    )


def cut_short(*, at):
    as_owner(
        f"DELETE FROM journal_entry WHERE id >= {at}",
        f"DELETE FROM seals_seal WHERE through >= {at}",
    )


def test_an_honest_journal_is_counted(ids):
    entries(2)
    report = verify()
    assert (report.entries, report.unsealed, report.seals) == (Entry.objects.count(), 2, 4)
    assert report.is_clean


def test_a_change_to_any_column_names_its_entry(ids):
    changes = [
        "at = at + interval '1 microsecond'",
        "action = 'refused'",
        "subject_type = 'office'",
        "subject_id = 1",
        "case_id = 1",
        "office_id = 1",
        "actor_id = 1",
        "run = ' '",
        "detail = detail || ' '",
        "mac = ''",
        "at = 'infinity'",
    ]
    targets = entries(len(changes))
    sealed()
    for pk, change in zip(targets, changes, strict=True):
        as_owner(f"UPDATE journal_entry SET {change} WHERE id = {pk}")
    assert said() == [f"Entry {pk} was altered." for pk in targets]


@pytest.mark.parametrize("index", [0, 1, 2, 8])
def test_a_removed_entry_is_named_wherever_it_was(ids, index):
    as_owner(f"DELETE FROM journal_entry WHERE id = {ids[index]}")
    assert said() == [f"Entry {ids[index]} was removed."]


def test_a_removed_run_is_named_by_its_ends(ids):
    as_owner(f"DELETE FROM journal_entry WHERE id BETWEEN {ids[3]} AND {ids[5]}")
    assert said() == [f"Entries {ids[3]} to {ids[5]} were removed."]


@pytest.mark.parametrize("to", [-5, 10**9])
def test_a_copy_of_an_entry_is_named_as_inserted_even_after_more_sealing(ids, to):
    copy_entry(ids[0], to=to)
    entries(1)
    assert sealed().number == 5
    assert found() == [("entry_inserted", "entry", to)]


def test_an_entry_altered_before_its_seal_is_not_vouched_for(ids):
    _first, altered, _last = entries(3)
    as_owner(f"UPDATE journal_entry SET action = 'install' WHERE id = {altered}")
    assert sealed().entries == 2
    assert said() == [f"Entry {altered} was inserted, or altered before it was sealed."]


def test_an_entry_deleted_before_its_seal_leaves_no_trace_until_it_is_put_back(ids):
    hidden = Entry.objects.get(pk=entries(3)[1])
    as_owner(f"DELETE FROM journal_entry WHERE id = {hidden.pk}")
    sealed()
    entries(1)
    sealed()
    assert found() == []
    with make.past_the_guards():
        hidden.save(force_insert=True)
    assert found() == [("entry_inserted", "entry", hidden.pk)]


def test_a_genuine_entry_from_another_copy_of_the_database_breaks_its_seal(ids):
    other = Entry.objects.get(pk=entries(1)[0])
    as_owner(
        f"DELETE FROM journal_entry WHERE id = {other.pk}",
        f"SELECT setval(pg_get_serial_sequence('journal_entry', 'id'), {other.pk}, false)",
    )
    assert entries(1) == [other.pk]
    sealed()
    as_owner(f"DELETE FROM journal_entry WHERE id = {other.pk}")
    with make.past_the_guards():
        other.save(force_insert=True)
    assert found() == [("entry_altered", "seal", 5)]


@pytest.mark.parametrize(
    "change",
    [
        "at = 'infinity'",
        "previous = ''",
        "spans = '{{1,9000000000}}'",
        "spans = '{NULL}'",
        "entries = 2",
        "digest = ''",
        "through = through + 1",
        "awaited = '{{1,2}}'",
        "mac = ''",
    ],
)
def test_an_altered_seal_is_named_and_nothing_else_is_blamed(ids, change):
    as_owner(f"UPDATE seals_seal SET {change} WHERE number = 3")
    assert said() == ["Seal 3 was altered or inserted."]


@pytest.mark.parametrize(
    ("numbers", "sentence"), [("1", "Seal 1 was removed."), ("2, 3", "Seals 2 to 3 were removed.")]
)
def test_a_removed_seal_is_named(ids, numbers, sentence):
    as_owner(f"DELETE FROM seals_seal WHERE number IN ({numbers})")
    assert said() == [sentence]


def test_removing_a_seal_with_its_entries_and_renumbering_the_rest_shows(ids):
    as_owner(
        f"DELETE FROM journal_entry WHERE id BETWEEN {ids[3]} AND {ids[5]}",
        "DELETE FROM seals_seal WHERE number = 3",
        "UPDATE seals_seal SET number = 3 WHERE number = 4",
    )
    assert found() == [("seal_altered", "seal", 3)]


def test_a_forged_seal_does_not_stop_the_sealing(ids):
    as_owner("UPDATE seals_seal SET through = 9000000000 WHERE number = 4")
    (newest,) = entries(1)
    assert sealed().spans == [[ids[6], newest]]
    assert found() == [("seal_altered", "seal", 4)]
    as_owner(f"UPDATE seals_seal SET through = {ids[8]} WHERE number = 4")
    assert said() == ["Seal 5 does not follow the one before it: one of them was replaced."]


def test_only_a_saved_seal_shows_a_journal_cut_short(ids):
    kept = sealing.seal_from_text(sealing.seal_to_text(sealed()))
    assert found(seal=kept) == []
    cut_short(at=ids[6])
    assert found() == []
    assert said(seal=kept) == [
        "The journal was cut short: its seals end before the saved seal 4, "
        f"which reached entry {ids[8]}."
    ]


def test_a_cut_still_shows_after_the_journal_has_grown_past_it(ids):
    kept = sealed()
    cut_short(at=ids[6])
    for _ in range(2):
        entries(3)
        sealed()
    assert found(seal=kept) == [("journal_cut_short", "seal", 4)]


def test_an_emptied_journal_shows(ids):
    kept = sealed()
    cut_short(at=0)
    assert found(seal=kept) == [("journal_cut_short", "seal", 4)]


def test_a_saved_seal_that_was_edited_or_is_anothers_is_refused(ids, settings):
    text = sealing.seal_to_text(sealed())
    assert sealing.seal_from_text(text) == Seal.objects.get(number=4)
    for encoding in ("utf-8-sig", "utf-16"):
        assert sealing.seal_from_text(f"{text}\r\n".encode(encoding)).number == 4
    with pytest.raises(Invalid, match="was changed"):
        sealing.seal_from_text(text.replace('"number":4', '"number":3'))
    for nonsense in ("", "[]", "{}", "7", "[" * 100_000, b"\xff", text[:-9]):
        with pytest.raises(Invalid, match="not a saved seal"):
            sealing.seal_from_text(nonsense)
    settings.JOURNAL_KEY = "another key"
    with pytest.raises(Invalid, match="another installation's"):
        sealing.seal_from_text(text)


def test_the_first_of_many_faults_are_named_and_the_rest_counted(ids):
    many = entries(MOST_NAMED + 5)
    sealed()
    as_owner(f"UPDATE journal_entry SET run = 'x' WHERE id >= {many[0]}")
    report = verify()
    assert [each.subject_id for each in report.findings] == many[:MOST_NAMED]
    assert (report.unnamed, report.mark) == (5, "")


def test_from_a_mark_only_what_came_later_is_checked(ids):
    mark = verify().mark
    assert mark == mark_now()
    later = entries(2)
    sealed()
    later += entries(1)
    assert (verify(since=mark).entries, found(since=mark)) == (3, [])
    as_owner(f"UPDATE journal_entry SET run = 'x' WHERE id IN ({ids[0]}, {later[0]})")
    assert found(since=mark) == [("entry_altered", "entry", later[0])]
    cut_short(at=ids[6])
    assert found(since=mark) == [("journal_cut_short", "seal", 4)]
