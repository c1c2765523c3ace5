"""One identifier in many spellings, as files and forms bring them and as 0.1.0 stored them."""

import pytest
from xlsxwriter import Workbook

from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.importers import AgreementImporter
from tests.support import cast, files, make
from tests.support.answers import answer
from tests.support.desk import Desk, text
from tests.support.files import OPTIONS, agreement_row, exported, records
from tests.support.lifecycle import application
from workbench.authority.models import Case, Office, Person
from workbench.demo.acting import import_rows
from workbench.tables import BadFile

pytestmark = pytest.mark.usefixtures("agency")


def load(*rows, kind="agreements"):
    summary = import_rows(kind, rows, OPTIONS)
    return summary.new, summary.unchanged


def staff_row(**changes):
    row = {"username": "new.hire", "name": "New Hire", "email": "new.hire@example.org"}
    return row | {"role": "caseworker", "office": "ALDER"} | changes


def create(**changes):
    form = Desk("caseworker").open("agreement.create", Office.objects.get(code="ALDER"))
    return form.send(**application(**changes))


def test_spellings_of_one_reference_make_one_agreement():
    rows = [agreement_row(reference=each) for each in ("ZW\u200b-1", "ZW-1", "ZW\u20111")]
    assert load(*rows) == (1, 2)
    assert Case.objects.get().reference == "ZW-1"
    assert load(*rows) == (0, 3)


@pytest.mark.parametrize("first", ["AB-1", "Ab-1"])
def test_a_row_repeated_with_other_capitals_in_its_reference_is_the_same_row(first):
    rows = [agreement_row(reference=each) for each in (first, "ab-1")]
    assert load(*rows) == (1, 1)
    assert load(*rows) == (0, 2)
    assert Case.objects.get().reference == first


@pytest.mark.parametrize("batch_size", [1, 2])
def test_a_caregivers_rows_may_give_the_address_in_other_capitals(monkeypatch, batch_size):
    monkeypatch.setattr(AgreementImporter, "batch_size", batch_size)
    sibling = agreement_row(reference="R-2", subject="Kit Vale", address="Jo@Example.org")
    assert load(agreement_row(), sibling) == (2, 0)
    assert Recipient.objects.get().address == "jo@example.org"


def test_an_address_is_stored_clean():
    load(agreement_row(address="\ufeffa@exam\u200bple.org"))
    assert Recipient.objects.get().address == "a@example.org"


def test_payee_ids_that_differ_in_case_are_one_caregiver_within_a_file_and_across_files():
    rows = [
        agreement_row(reference=f"R-{n}", subject=f"Child {n}", payee_id=payee_id)
        for n, payee_id in enumerate(["ab-77", "AB-77", "Ab\u201377"])
    ]
    load(*rows[:2])
    assert load(*rows) == (1, 2)
    assert Recipient.objects.get().payee_id == "ab-77"
    with pytest.raises(BadFile, match="AB-77 is already"):
        load(agreement_row(payee_id="AB-77", recipient="Someone Else"))


def test_a_placeholder_is_no_payee_id_and_joins_no_caregivers():
    rows = [
        agreement_row(reference=f"R-{n}", subject=f"Child {n}", recipient=f"Carer {n}", payee_id=id)
        for n, id in enumerate(["N/A", "N/A", "-", "tbd"])
    ]
    summary = import_rows("agreements", rows, OPTIONS)
    assert summary.totals["placeholder_ids"] == 4
    assert [each.payee_id for each in Recipient.objects.all()] == [""] * 4
    assert load(*rows) == (0, 4)


@pytest.mark.parametrize("column", ["reference", "payee_id"])
def test_an_id_that_a_spreadsheet_would_run_is_refused_by_files_and_forms(column):
    with pytest.raises(BadFile, match=f"column {column}: A spreadsheet would run “-55”"):
        load(agreement_row(**{column: "-55"}))
    assert "would run “-55”" in text(create(**{column: "\u221255"}))
    assert not Agreement.objects.exists()


def test_the_form_stores_clean_identifiers_and_refuses_a_placeholder():
    assert "placeholder" in text(create(payee_id="n/a"))
    create(reference="N\u200d\u20111", payee_id="\uff30-1", address="a@exam\u200dple.org")
    made = Agreement.objects.get()
    caregiver = made.caregiver
    assert (str(made), caregiver.payee_id, caregiver.address) == ("N-1", "P-1", "a@example.org")


def test_what_was_stored_in_another_spelling_is_found_and_left_as_it_is():
    load(agreement_row(reference="ZW-1", payee_id="ab-77"))
    with make.past_the_guards():
        Case.objects.update(reference="ZW\u200b-1")
        Recipient.objects.update(payee_id="ab\u201177")
        Agreement.objects.update(import_digest="")

    assert load(agreement_row(reference="ZW-1", payee_id="AB-77")) == (0, 1)
    assert load(*records(exported("agreements"))) == (0, 1)
    refused = text(create(reference="zw-1", payee_id="AB-77"))
    assert "Another agreement has this reference." in refused
    assert "A caregiver already has that payee ID." in refused
    create(known="AB-77", name="", payee_id="", address="")
    assert Agreement.objects.count() == 2
    assert Recipient.objects.get().payee_id == "ab\u201177"


def load_workbook(path, row, number_format):
    with Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet, shown = book.add_worksheet(), book.add_format({"num_format": number_format})
        sheet.write_row(0, 0, row)
        for column, value in enumerate(row.values()):
            sheet.write(1, column, value, shown if isinstance(value, int) else None)
    summary = files.load("agreements", path)
    return summary.new, summary.unchanged


@pytest.mark.parametrize("number_format", ["00000", '"P-"0000'])
@pytest.mark.parametrize("reference", [123, "A-1"])
def test_a_workbook_whose_formats_the_first_release_ignored_adds_nothing_again(
    tmp_path, reference, number_format
):
    path, row = tmp_path / "book.xlsx", agreement_row(reference=reference, payee_id=77)
    assert load_workbook(path, row, "General") == (1, 0)
    assert load_workbook(path, row, number_format) == (0, 1)
    with pytest.raises(BadFile, match="already in the workbench"):
        load_workbook(path, row | {"recipient": "Al Reed", "address": ""}, number_format)
    assert Case.objects.get().reference == str(reference)


def test_a_padded_reference_is_not_taken_for_another_childs_bare_one(tmp_path):
    load(agreement_row(reference="123"))
    row = agreement_row(reference=123, subject="Kit Marsh")
    assert load_workbook(tmp_path / "book.xlsx", row, "00000") == (1, 0)
    assert Case.objects.get(subject="Kit Marsh").reference == "00123"


def test_staff_and_offices_are_known_by_any_spelling():
    load(
        {"code": "O\u200b\u2011K", "name": "Oak", "level": "county", "parent": "r\u2013n"},
        kind="offices",
    )
    assert Office.objects.get(name="Oak").code == "O-K"
    odd = staff_row(username="New.\u200bHire", email="new.hire@exam\u200bple.org", office="o-k")
    assert load(odd, staff_row(office="O-K"), kind="staff") == (1, 1)
    assert Person.objects.get(username="new.hire").email == "new.hire@example.org"


def test_a_second_account_with_one_email_is_refused_by_files_and_forms():
    taken = cast.person("caseworker").email.upper()
    with pytest.raises(BadFile, match=r"Row 2, column email: .*account caseworker has this email"):
        load(staff_row(email=taken), kind="staff")
    with pytest.raises(BadFile, match=r"Row 3, column email: .*account new.hire has this email"):
        load(staff_row(), staff_row(username="other"), kind="staff")
    typed = staff_row(email=f"\u200d{taken}", office=Office.objects.get(code="ALDER").pk)
    refused = Desk("admin").open("person.add").send(**typed)
    assert answer(refused) == (422, "invalid")
    assert "The account caseworker has this email." in text(refused)


def test_a_disabled_account_gets_no_new_role_but_keeps_those_that_it_came_with():
    came_with = [staff_row(enabled="no"), staff_row(enabled="no", office="BIRCH")]
    assert load(*came_with, kind="staff") == (2, 0)
    assert load(*came_with, kind="staff") == (0, 2)
    with pytest.raises(BadFile, match=r"column role: The account new\.hire is disabled"):
        load(staff_row(role="supervisor"), kind="staff")


def test_a_changed_address_is_stored_clean():
    caregiver = make.agreement().caregiver
    typed = {"channel": "email", "address": "new\uff20exam\u200dple.org", "language": "en"}
    Desk("supervisor").do("recipient.change", caregiver, **typed)
    assert Recipient.objects.get().address == "new@example.org"
