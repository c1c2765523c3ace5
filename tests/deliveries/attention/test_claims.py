import pytest
from django.db import DatabaseError
from django.urls import reverse

from deliveries.ledger.models import Delivery
from tests.support import make, snapshot, stuck
from tests.support.desk import Desk, action_url, text
from workbench.authority.actors import HOST
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.imports.loading import import_file
from workbench.tables import BadFile

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def family(agency):
    return make.agreement(payee_id="00123")


@pytest.fixture
def folder(tmp_path):
    def folder(*names):
        for name in names:
            path = tmp_path / "claims" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("claimed")
        return tmp_path / "claims"

    return folder


def load(path):
    return import_file("claims", path, Options(), actor=HOST)


def claims():
    return Delivery.objects.filter(state="legacy_unknown")


def files(root):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in root.rglob("*.claim")}


def test_the_command_seals_a_row_for_each_file_leaves_the_files_and_repeats_as_nothing(
    family, folder, processes
):
    root = folder("00123/2020-01-05/continued.claim", "00123/2020-01-06/suspended.claim")
    folder(".DS_Store", "00123/Thumbs.db", "00123/2020-01-05/._continued.claim")
    before = files(root)

    first = processes.run("import", "claims", root)
    written = snapshot.business()
    second = processes.run("import", "claims", root)

    assert "2 new, 0 unchanged" in first.stdout, first.stderr
    assert "0 new, 2 unchanged" in second.stdout
    assert snapshot.business() == written
    assert files(root) == before
    assert {(row.recipient, str(row.business_day), row.kind) for row in claims()} == {
        (family.caregiver, "2020-01-05", "continued"),
        (family.caregiver, "2020-01-06", "suspended"),
    }
    with pytest.raises(DatabaseError), make.past_the_guards():
        claims().update(state="prepared")


def test_a_table_gives_the_same_rows_by_payee_or_by_reference(family, folder, tmp_path):
    table = tmp_path / "claims.csv"
    table.write_text(
        f"Kind;Recipient;Date\nContinued;00123;25/01/2020\ncontinued;{family};2020-01-25\n"
    )
    summary = load(table)
    assert (summary.new, summary.unchanged) == (1, 1)
    assert load(folder("00123/2020-01-25/continued.claim")).new == 0


def test_an_export_imports_as_nothing_new(family, folder, tmp_path):
    unnamed = make.agreement(payee_id="")
    load(folder("00123/2020-01-25/continued.claim", f"{unnamed}/2020-01-25/continued.claim"))
    exported = tmp_path / "claims.csv"
    exported.write_bytes(b"".join(Desk("auditor").get(reverse("export", args=["claims"]))))
    summary = load(exported)
    assert (summary.new, summary.unchanged) == (0, 2)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("00123/2020-02-30/continued.claim", "2020-02-30 is not a real date"),
        ("00123/05-01-2020/continued.claim", "05-01-2020 is not a real date"),
        ("00123/2999-01-01/continued.claim", "2999-01-01 is in the future"),
        ("00123/2020-01-05/greeting.claim", "“greeting” is not one of: "),
        ("123/2020-01-05/continued.claim", "123 is not a payee ID or an agreement's reference"),
        ("00123/continued.claim", "a claim is named <recipient>/"),
        ("00123/2020-01-05/continued.claim.tmp", "a claim is named <recipient>/"),
    ],
)
def test_one_bad_name_is_told_and_nothing_is_imported(family, folder, name, fault):
    with pytest.raises(BadFile) as bad:
        load(folder("00123/2020-01-01/continued.claim", name))
    assert str(bad.value).startswith(f"{name}: {fault}")
    assert not claims()


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(BadFile, match="no claim files"):
        load(tmp_path)


def test_a_claim_blocks_its_notice_until_a_finding_says_that_it_never_went(family, folder):
    load(folder(f"00123/{make.today()}/continued.claim"))
    claim, desk = claims().get(), Desk("supervisor")

    notice = make.notice(family)

    assert notice.state == "cancelled"
    assert stuck.listed(desk) == [notice.pk]
    assert claim.get_absolute_url() in desk.get(notice).text
    assert "Find out whether the old system sent it" in desk.read(notice)
    assert "the old system may have" in text(desk.get(action_url("delivery.reissue", notice)))

    desk.do("delivery.find", claim, arrived="no", evidence="The old server's log has no trace.")
    desk.do("delivery.reissue", notice)

    assert Delivery.objects.get(predecessor=notice).state == "prepared"
    assert stuck.listed(desk) == []


def test_a_claim_for_another_day_kind_or_recipient_blocks_nothing(family, folder):
    today, other = make.today(), make.agreement()
    names = (f"00123/{make.day(-1)}/continued", f"00123/{today}/suspended")
    load(folder(*(f"{name}.claim" for name in (*names, f"{other}/{today}/continued"))))
    assert make.notice(family).state == "prepared"


def test_a_claim_stops_a_notice_that_was_already_waiting(folder):
    make.live("letter")
    row = stuck.letter(payee_id="00123")
    load(folder(f"00123/{row.business_day}/continued.claim"))

    Desk("caseworker").do("letters.batch", row.case.office)

    assert stuck.row(row).obstacle == "older_claim"


def test_a_claim_on_a_shared_recipient_is_as_private_as_their_restricted_case(folder):
    shared = {"payee_id": "9", "recipient": "R", "address": "r@example.org", "postal_address": "X"}
    hidden, _open = make.agreements(2, **shared)
    make.restrict(hidden, to=["supervisor"])

    load(folder("9/2020-01-05/suspended.claim"))

    assert Desk("supervisor").get(claims().get()).status_code == 200
    assert Desk("supervisor2").get(claims().get()).status_code == 404


def test_a_row_that_a_bulk_form_said_it_would_leave_is_left_though_its_claim_is_lifted():
    desk, waiting = Desk("supervisor"), make.notice()
    claim = {"recipient": waiting.recipient.payee_id, "date": make.today(), "kind": waiting.kind}
    blocked, free = stuck.refused(waiting), stuck.refused()
    import_rows("claims", [claim], Options())
    form = desk.open("deliveries.reissue", rows=[blocked, free])
    assert "Confirm for 1 row" in text(form.page)
    sealed = Delivery.objects.get(state="legacy_unknown")
    desk.do("delivery.find", sealed, arrived="no", evidence="Its log shows no call.")

    report = desk.read(form.send().url)

    assert Delivery.objects.exclude(predecessor=None).get().predecessor_id == free.pk
    assert "The form said that this row would be skipped" in report


def test_a_claim_finds_its_family_by_any_spelling_of_the_payee_id_or_reference():
    family = make.agreement(reference="ZW-1", payee_id="ab-77")
    rows = [
        {"recipient": name, "date": "2020-01-05", "kind": "continued"}
        for name in ("AB\u201177", "zw\u200b-1")
    ]
    assert import_rows("claims", rows, Options()).unchanged == 1
    assert claims().get().recipient == family.caregiver
