"""Likely duplicates and implausible amounts, which files and forms both ask about."""

import re
from datetime import date
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.importers import AgreementImporter
from tests.support import make
from tests.support.answers import answer
from tests.support.desk import Desk, text
from tests.support.files import OPTIONS, agreement_row
from tests.support.lifecycle import application
from workbench.authority import policy
from workbench.authority.models import Office
from workbench.demo.acting import import_rows
from workbench.imports.loading import Unconfirmed
from workbench.imports.models import Upload
from workbench.imports.tasks import process
from workbench.journal.models import Entry
from workbench.tables import csv_chunks

pytestmark = pytest.mark.usefixtures("agency")

KIT = {"subject": "Kit Marsh", "recipient": "Jo Marsh", "payee_id": "DU"}
TWICE = [agreement_row(reference=reference, **KIT) for reference in ("DU-1", "DU-2")]
ENDED = {"status": "terminated", "status_since": date(2027, 1, 2), "renewal_due": ""}


def as_csv(rows):
    return b"".join(csv_chunks(list(rows[0]), [list(row.values()) for row in rows], bom=False))


def is_questioned(*rows):
    try:
        import_rows("agreements", rows, OPTIONS)
    except Unconfirmed:
        return True
    return False


def box_in(response, name):
    return re.search(f'name="{name}" value="(\\w+)"', response.text)[1]


@pytest.mark.parametrize("where", ["one batch", "two batches", "on record"])
@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({}, True),
        ({"subject": "MARSH, Kít A."}, True),
        ({"payee_id": "", "recipient": "marsh jo", "address": "other@example.org"}, True),
        ({"payee_id": "OTHER", "recipient": "Joanne Marsh"}, True),
        ({"status": "pending", "renewal_due": "", "programme": "relative-rate"}, True),
        ({"subject": "Kat Marsh"}, False),
        ({"payee_id": "OTHER", "recipient": "Al Reed", "address": "al@example.org"}, False),
        ({"status": "declined", "renewal_due": ""}, False),
    ],
)
def test_the_same_child_with_the_same_caregiver_is_questioned(monkeypatch, where, second, expected):
    rows = [TWICE[0], TWICE[1] | second]
    if where == "two batches":
        monkeypatch.setattr(AgreementImporter, "batch_size", 1)
    if where == "on record":
        assert not is_questioned(rows.pop(0))
    assert is_questioned(*rows) == expected
    assert Agreement.objects.filter(case__reference="DU-2").exists() != expected


def test_an_agreement_that_follows_an_ended_one_is_questioned_only_if_they_overlap():
    assert is_questioned(TWICE[0] | ENDED, TWICE[1] | {"start_date": date(2027, 1, 1)})
    assert not is_questioned(TWICE[0] | ENDED, TWICE[1] | {"start_date": date(2027, 1, 2)})


def test_caregivers_without_names_are_told_apart_by_their_payee_ids():
    nameless = {"recipient": "", "address": ""}
    assert is_questioned(*(row | nameless | {"payee_id": ""} for row in TWICE))
    assert not is_questioned(*(row | nameless | {"payee_id": row["reference"]} for row in TWICE))


def test_a_live_duplicate_is_found_among_many_that_have_ended():
    over = ENDED | {"status_since": date(2026, 6, 1)}
    ended = [agreement_row(reference=f"OLD-{n}", **KIT, **over) for n in range(40)]
    assert not is_questioned(*ended[:20], TWICE[0] | {"start_date": date(2026, 7, 1)}, *ended[20:])
    with pytest.raises(Unconfirmed, match="caregiver as DU-1, so"):
        import_rows("agreements", [TWICE[1] | {"start_date": date(2026, 8, 1)}], OPTIONS)


def test_the_command_line_lists_what_to_confirm_and_imports_it_only_when_told(tmp_path):
    path = tmp_path / "agreements.csv"
    path.write_bytes(as_csv([*TWICE, agreement_row(monthly_amount="6125.00")]))

    def run(*options):
        out = StringIO()
        call_command("import", "agreements", path, "--payable-from=2027-01", *options, stdout=out)
        return out.getvalue()

    with pytest.raises(CommandError) as refused:
        run()
    for said in (str(refused.value), run("--dry-run")):
        assert "Row 3, column subject: This looks like the same child and caregiver as DU-1" in said
        assert "Row 4, column monthly_amount: $6,125.00 is outside the usual range" in said
        assert "--confirm" in said
    assert not Agreement.objects.exists()

    assert "3 new" in run("--confirm")
    assert Entry.objects.get(action="import.agreements").facts["after"]["warnings_confirmed"] == 2
    assert "0 new, 3 unchanged" in run()


def previewed(rows):
    file = SimpleUploadedFile("caseload.csv", as_csv(rows))
    Desk("admin").do("import.upload", kind="agreements", file=file, payable_from="2027-01")
    process(Upload.objects.get())
    return Desk("admin").read(Upload.objects.get())


def test_an_upload_needs_a_tick_and_names_no_case_that_its_uploader_cannot_see():
    import_rows("agreements", TWICE[:1], OPTIONS)
    preview = previewed(TWICE[1:])
    assert "may already have an agreement" in preview
    assert "DU-1" not in preview

    form = Desk("admin").open("import.confirm", Upload.objects.get())
    assert answer(form.send()) == (422, "invalid")
    form.send(confirm="on")
    process(Upload.objects.get())
    assert Agreement.objects.count() == 2


def test_a_tick_does_not_cover_a_duplicate_that_came_after_the_preview():
    previewed([TWICE[1], agreement_row(monthly_amount="6.00")])
    import_rows("agreements", TWICE[:1], OPTIONS)
    Desk("admin").do("import.confirm", Upload.objects.get(), confirm="on")
    process(Upload.objects.get())
    assert "changed since the preview" in Desk("admin").read(Upload.objects.get())
    assert Agreement.objects.count() == 1


def new_agreement():
    return Desk("caseworker").open("agreement.create", Office.objects.get(code="ALDER"))


@pytest.mark.parametrize(("office", "is_named"), [("ALDER", True), ("CEDAR", False)])
def test_the_form_asks_about_a_duplicate_and_names_it_only_if_it_can_be_seen(office, is_named):
    other = make.agreement(office=office, **KIT)
    form, typed = new_agreement(), application(child="Marsh, Kit", name="Jo Marsh")
    asked = form.send(**typed)
    assert "could be paid twice" in text(asked)
    assert (other.case.reference in asked.text) == is_named
    assert Agreement.objects.count() == 1

    form.send(**typed, confirm_duplicate=box_in(asked, "confirm_duplicate"))
    assert Agreement.objects.count() == 2


def test_a_restricted_duplicate_is_kept_from_the_creator_and_put_to_the_supervisor():
    make.restrict(other := make.agreement(**KIT), to=["supervisor"])
    assert new_agreement().send(**application(child="Kit Marsh", name="Jo Marsh")).status_code < 400
    made = Agreement.objects.get(status="pending")

    form = Desk("supervisor").open("agreement.activate", made)
    asked = form.send(on=make.today())
    assert f"same child and caregiver as {other}" in text(asked)
    form.send(on=make.today(), confirm_duplicate=box_in(asked, "confirm_duplicate"))
    assert Agreement.objects.get(pk=made.pk).status == "active"


def form_that_takes_an_amount(code):
    if code == "agreement.create":
        return new_agreement(), application()
    agreement = make.agreement()
    if code == "review.submit":
        findings = {"outcome": "continued_with_changes", "completed_on": make.today()}
        return Desk("caseworker").open(code, make.review(agreement)), findings
    return Desk("state.lead").open(code, agreement), {"on": agreement.start_date, "note": "Checked"}


@pytest.mark.parametrize(
    "code", ["agreement.create", "agreement.amend", "agreement.correct_terms", "review.submit"]
)
def test_an_implausible_amount_must_be_confirmed_and_again_if_it_is_changed(code):
    form, typed = form_that_takes_an_amount(code)
    asked = form.send(**typed | {"monthly_amount": "6125"})
    assert answer(asked) == (422, "invalid")
    assert "usual range for Guardianship, which is $100.00 to $2,500.00" in text(asked)

    ticked = {"confirm_amount": box_in(asked, "confirm_amount")}
    changed = form.send(**typed | ticked | {"monthly_amount": "61.25"})
    assert "$61.25 is outside" in text(changed)
    assert not re.search(r'name="confirm_amount"[^>]* checked', changed.text)
    assert form.send(**typed | ticked | {"monthly_amount": "6,125.00"}).status_code < 400


def test_a_program_without_a_range_takes_the_agencys_which_suits_its_currency():
    text = policy.default_text(time_zone="Asia/Seoul", currency="KRW")
    own = "renewal_months = 12\nlowest_amount = 100000\nhighest_amount = 2500000\n"
    text = text.replace(own, "renewal_months = 12\nhighest_amount = 900000\n", 1)
    rules = policy.parse(text)[Reviews.key]
    assert rules.plausible_amounts("guardianship") == (100_000, 900_000)
    assert rules.plausible_amounts("relative-rate") == (100_000, 2_500_000)
