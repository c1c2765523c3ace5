from decimal import Decimal

import pytest

from reviews.agreements.models import Agreement, Review
from reviews.importers import AgreementImporter
from tests.support import cast, make, snapshot
from tests.support.desk import Desk
from tests.support.files import OPTIONS, SAMPLES, exported, load, records, sample
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.demo.acting import import_rows
from workbench.tables import BadFile

KINDS = ("offices", "staff", "agreements")
ELM = {"code": "ELM", "name": "Elm County", "level": "county", "parent": "R-N"}

pytestmark = pytest.mark.usefixtures("staffed")


def holds(rows, expected):
    """Whether the rows have the expected values, in the columns that those have."""
    return [{name: row[name] for name in expected[0]} for row in rows] == expected


@pytest.mark.parametrize(
    "path",
    [SAMPLES / "agreements.csv", *sorted((SAMPLES / "as-saved").iterdir())],
    ids=lambda path: path.name,
)
def test_the_sample_gives_the_same_agreements_however_it_was_saved(path):
    assert load("agreements", path).new == 7
    assert holds(records(exported("agreements")), sample("agreements"))
    assert load("agreements").unchanged == 7


@pytest.mark.parametrize("kind", KINDS)
def test_repeating_an_import_changes_nothing(kind):
    with make.past_the_guards():  # The cast has some of the sample's usernames.
        for row in sample("staff"):
            Person.objects.filter(username=row["username"]).update(name=row["name"])
    load(kind)
    before = snapshot.business()
    summary = load(kind)
    assert (summary.new, summary.unchanged) == (0, len(sample(kind)))
    assert snapshot.business() == before


@pytest.mark.parametrize("reference", ["é-1", "straße-1", "\u0131-1", "가-1"])
def test_a_reference_in_any_script_is_known_the_second_time(reference):
    row = sample("agreements")[0] | {"reference": reference}
    assert import_rows("agreements", [row], OPTIONS).new == 1
    assert import_rows("agreements", [row], OPTIONS).unchanged == 1


def test_a_dry_run_gives_the_real_totals_and_writes_nothing_even_in_a_pause():
    release = make.pause()
    before = snapshot.contents()
    preview = load("agreements", dry_run=True)
    assert snapshot.contents() == before
    assert (preview.new, preview.totals["active_agreements"]) == (7, 4)
    assert preview.totals["monthly_total"] == Decimal("2966.25")
    assert preview.totals["open_reviews"] == 7
    make.resume(release)
    assert load("agreements") == preview


def move_elsewhere(folder):
    """Export everything, and import it where none of it is."""
    files = {kind: exported(kind) for kind in KINDS}
    snapshot.restore()
    for kind, text in files.items():
        (folder / kind).write_bytes(text.encode())
        load(kind, folder / kind)
        assert records(exported(kind)) == records(text)


def test_an_export_imported_elsewhere_has_the_same_open_reviews(tmp_path):
    def open_reviews():
        slots = Review.objects.filter(state="open")
        return set(slots.values_list("agreement__case__reference", "kind", "due_on"))

    load("agreements")
    make.notice(make.agreement(subject="=1+1", postal_address="-1 Example Road\nAlder"))
    make.notice(outcome="continued_with_changes", monthly_amount="650.00")
    make.notice(outcome="suspended", reason="temporarily_absent")
    make.notice(outcome="terminated", reason="adoption")
    before = open_reviews()
    move_elsewhere(tmp_path)
    assert open_reviews() == before


def test_the_cases_of_someone_who_has_left_can_move_and_the_account_stays_disabled(tmp_path):
    load("agreements")
    Desk("admin").do("person.disable", cast.person("alder.worker"), reason="Left")
    assert import_rows("staff", sample("staff")[:1], OPTIONS).new == 0
    move_elsewhere(tmp_path)
    assert not cast.person("alder.worker").is_active


def test_a_restricted_case_is_still_restricted_elsewhere(tmp_path):
    make.restrict(make.agreement(), to=["supervisor2", "caseworker"])
    move_elsewhere(tmp_path)
    agreement = Agreement.objects.get()
    assert Desk("supervisor").get(agreement).status_code == 404
    assert Desk("supervisor2").get(agreement).status_code == 200


def test_a_reference_imported_again_changes_nobodys_access():
    load("agreements")
    agreement = Agreement.objects.get(case__reference="A-1002")
    make.restrict(agreement, to=["supervisor2"])
    before = snapshot.business()
    assert load("agreements").new == 0
    moved = {"reference": "a-1002", "office": "CEDAR", "caseworker": "cedar.worker"}
    with pytest.raises(BadFile, match="already in the workbench") as refusal:
        import_rows("agreements", [sample("agreements")[1] | moved], OPTIONS)
    assert "ALDER" not in str(refusal.value)
    assert snapshot.business() == before


def test_an_old_staff_file_gives_back_a_revoked_grant_only_if_it_says_so():
    held = OfficeGrant.objects.get(user__username="alder.worker")
    Desk("admin").do("grant.revoke", held.user, grant=held.pk, reason="Moved")
    row = sample("staff")[0]
    with pytest.raises(BadFile, match="Row 2, column role: This role was taken away"):
        import_rows("staff", [row], OPTIONS)
    assert import_rows("staff", [row | {"office": "BIRCH"}], OPTIONS).new == 1
    assert import_rows("staff", [row | {"reinstate": "yes"}], OPTIONS).new == 1
    assert import_rows("staff", [row], OPTIONS).unchanged == 1


def test_headings_are_matched_without_their_accents(tmp_path):
    (tmp_path / "file").write_bytes("Códe,Nàme,Lével,Pärent\nELM,Elm,county,R-N".encode())
    assert load("offices", tmp_path / "file").new == 1


def test_a_pending_agreement_that_starts_later_is_pending_from_today():
    row = sample("agreements")[5] | {"start_date": make.day(40), "status_since": ""}
    import_rows("agreements", [row], OPTIONS)
    assert Agreement.objects.get().status_since == make.today()
    assert import_rows("agreements", [row], OPTIONS).unchanged == 1


def test_offices_may_come_before_their_parents():
    region = {"code": "R-E", "name": "East", "level": "Regional.", "parent": "state"}
    assert import_rows("offices", [ELM | {"parent": "\uff52-e"}, region], OPTIONS).new == 2
    assert Office.objects.get(code="ELM").parent.level == "regional"


def test_an_unreadable_office_is_not_blamed_on_those_below_it():
    region = {"code": "R-E", "name": "", "level": "regional", "parent": "STATE"}
    with pytest.raises(BadFile) as refusal:
        import_rows("offices", [ELM | {"parent": "R-E"}, region], OPTIONS)
    assert str(refusal.value) == "Row 3, column name: This cannot be blank."


def good_rows(kind):
    if kind == "agreements":
        return sample(kind)[:2]
    if kind == "offices":
        return [ELM | {"code": "FIR"}, ELM]
    return [
        sample(kind)[0] | {"username": n, "email": f"{n}@example.org"} for n in ("first", "second")
    ]


BAD_CELLS = {
    "agreements": [
        ("reference", "", "cannot be blank"),
        ("reference", "00123", "higher in this file|already in the workbench"),
        ("subject", "x" * 201, "most allowed is 200"),
        ("programme", "guardianshop", "not one of: guardianship"),
        ("office", "OAK", "no office with the code OAK"),
        ("caseworker", "nobody", "has the username nobody"),
        ("caseworker", "cedar.worker", "not a caseworker or supervisor for ALDER"),
        ("status", "alive", "not one of"),
        ("status_since", "2020-01-01", "before the start date"),
        ("status_reason", "adoption", "does not need a reason"),
        ("start_date", "2025-02-30", "not a day in the calendar"),
        ("start_date", "2199-01-01", "after today"),
        ("monthly_amount", Decimal("-5.00"), "cannot be negative"),
        ("monthly_amount", "5.0001", "more decimal places"),
        ("monthly_amount", "9" * 13, "digits"),
        ("renewal_due", "", "needs a renewal due date"),
        ("address", "not an address", "valid email"),
        ("address", "", "needs an address"),
        ("channel", "pigeon", "not one of"),
        ("consent", "perhaps", "neither yes nor no"),
        ("language", "xx", "not one of: en, ko"),
        ("restricted_to", "supervisor nobody", "has the username nobody"),
        ("restricted_to", "caseworker outsider", "supervisor for ALDER"),
    ],
    "staff": [
        ("username", "two words", "no spaces"),
        ("email", "nobody", "valid email"),
        ("role", "boss", "not one of"),
        ("office", "OAK", "no office"),
    ],
    "offices": [
        ("level", "town", "not one of"),
        ("parent", "", "state office has no parent"),
        ("parent", "ALDER", "higher level"),
        ("parent", "ELM", "higher level"),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_cell_is_named_by_row_and_column_and_nothing_changes(kind, monkeypatch):
    monkeypatch.setattr(
        AgreementImporter, "batch_size", 1
    )  # The good row is written before the bad one.
    first, second = good_rows(kind)
    before = snapshot.business()
    for column, value, told in BAD_CELLS[kind]:
        with pytest.raises(BadFile, match=told) as refusal:
            import_rows(kind, [first, second | {column: value}], OPTIONS)
        ((row, named),) = [(problem.row, problem.column) for problem in refusal.value.problems]
        assert row == 3
        assert named == column or value == "00123"
    assert snapshot.business() == before
    assert import_rows(kind, [first, second], OPTIONS).new == 2


@pytest.mark.parametrize("dry_run", [True, False])
@pytest.mark.parametrize("batch_size", [1, 2000])
def test_one_payee_cannot_have_two_addresses(monkeypatch, tmp_path, dry_run, batch_size):
    monkeypatch.setattr(AgreementImporter, "batch_size", batch_size)
    path = tmp_path / "agreements.csv"
    path.write_bytes((SAMPLES / path.name).read_bytes().replace(b"kim@", b"other@", 1))
    with pytest.raises(BadFile, match=r"Row 6, .*P-04"):
        load("agreements", path, dry_run=dry_run)


@pytest.mark.parametrize("batch_size", [1, 2000])
@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"monthly_amount": "612"}, "monthly_amount"),
        ({"reference": "B-2", "language": "ko"}, "language"),
    ],
)
def test_a_conflict_says_where_the_other_record_is_and_what_differs(
    monkeypatch, batch_size, change, column
):
    monkeypatch.setattr(AgreementImporter, "batch_size", batch_size)
    row = sample("agreements")[0] | {"language": "en"}
    differs = f", with a different value for: {column}\\."
    with pytest.raises(BadFile, match=f"higher in this file{differs}"):
        import_rows("agreements", [row, row | change], OPTIONS)
    import_rows("agreements", [row], OPTIONS)
    with pytest.raises(BadFile, match=f"already in the workbench{differs}"):
        import_rows("agreements", [row | change], OPTIONS)


def test_the_program_column_may_have_its_american_heading(tmp_path):
    path = tmp_path / "agreements.csv"
    path.write_bytes((SAMPLES / path.name).read_bytes().replace(b"programme", b"Program", 1))
    assert load("agreements", path).new == 7
    assert holds(records(exported("agreements")), sample("agreements"))


def test_the_command_line_names_a_bad_cell_imports_a_pipe_and_exports(processes):
    text = (SAMPLES / "agreements.csv").read_text(encoding="utf-8")
    command = ("import", "agreements", "/dev/stdin", "--payable-from", "2027-01")
    refused = processes.run(*command, typed=text.replace("BIRCH", "OAK", 1))
    assert refused.returncode == 1
    assert refused.stderr == (
        "Row 5, column office: There is no office with the code OAK.\nNothing was imported.\n"
    )
    assert "7 new, 0 unchanged" in processes.run(*command, typed=text).stdout
    assert holds(records(processes.run("export", "agreements").stdout), sample("agreements"))
