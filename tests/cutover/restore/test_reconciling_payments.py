from decimal import Decimal
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from xlsxwriter import Workbook

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Disbursement, Payment
from tests.support import make, payments
from tests.support.desk import Desk, records_in, text
from tests.support.installations import output
from tests.support.payments import month
from tests.support.restores import VOUCHED, paid, reopen, restored, table
from workbench.authority.models import Case

pytestmark = pytest.mark.usefixtures("agency")


def give(restore, *rows, total=None):
    total = total or sum(Decimal(row["amount"]) for row in rows)
    return Desk("finance").open("restore.list_paid", restore).send(file=table(*rows), total=total)


def books(agreement, offset=-1):
    its = {"agreement": agreement, "month": month(offset)}
    live = Payment.objects.filter(**its).exclude(state="void").order_by("pk")
    owed = Adjustment.objects.filter(**its, stage="open").values_list("amount", flat=True)
    return [f"{each.kind} {each.state} {each.amount}" for each in live] + list(map(str, owed))


def reopened(restore):
    reopen(restore)
    jobs.catch_up()


def test_listed_payments_are_disbursed_once_and_the_rest_stay_due():
    listed, other = payments.calculated(2)
    restore = restored()
    row = paid(listed.case.reference.lower(), month())
    for _again in range(2):
        assert give(restore, row, row, total="600").status_code == 302
    reopened(restore)
    assert (books(listed), books(other)) == (["monthly disbursed 600.00"], ["monthly due 600.00"])
    assert Disbursement.objects.count() == 1


def test_forgotten_terms_payees_and_top_ups_become_adjustments_and_not_payments(processes):
    amended, moved, topped_up = payments.calculated(3)
    restore = restored()
    give(
        restore,
        paid(topped_up, month(), "50.00", kind="top_up", payment="999"),
        paid(amended, month(), "650.00"),
        paid(moved, month(), payee_id="NEW"),
        paid(topped_up, month()),
    )
    reopened(restore)
    assert books(amended) == ["monthly disbursed 650.00", "-50.00"]
    assert books(topped_up) == ["monthly disbursed 600.00", "second disbursed 50.00", "-50.00"]
    assert payments.payment(moved).payee_id == "NEW"
    for agreement in (amended, topped_up):
        payments.amend(agreement, "650.00")
    jobs.catch_up()
    assert books(amended) == ["monthly disbursed 650.00"]
    assert books(topped_up) == ["monthly disbursed 600.00", "second disbursed 50.00"]
    output(processes.run("verify"))


@pytest.mark.parametrize("is_known", [True, False])
def test_a_top_up_that_was_due_at_the_backup_is_not_paid_again(is_known):
    adjustment = payments.adjustment()
    payments.resolved(adjustment, "top_up")
    restore = restored()
    reference = (
        f"{adjustment.agreement}/{month():%Y-%m}/adjustment-{adjustment.pk + (not is_known)}"
    )
    give(restore, {"reference": reference, "amount": "50.00", "state": "Bound"})
    reopened(restore)
    kind = "top_up" if is_known else "second"
    assert books(adjustment.agreement) == ["monthly disbursed 600.00", f"{kind} disbursed 50.00"]


def test_a_month_that_was_not_yet_calculated_and_an_agreement_that_was_lost_are_not_paid_again():
    uncalculated = make.agreement()
    restore = restored(days=40)
    give(restore, paid(uncalculated, month()), paid("LOST-1", month()))
    assert "LOST-1" in Desk("finance").read(restore)
    assert "LOST-1" not in Desk("supervisor").read(restore)
    reopened(restore)
    lost = make.agreement(reference="LOST-1")
    jobs.catch_up()
    assert books(uncalculated) == books(lost) == ["monthly disbursed 600.00"]
    assert books(lost, -2) == ["monthly due 600.00"]


@pytest.mark.parametrize("ending", ["batch.disburse", "batch.withdraw"])
def test_a_batch_that_awaited_the_bank_cannot_pay_a_listed_payment_again(ending):
    listed, _other = payments.calculated(2)
    batch = payments.released()
    file = reverse("batch_file", args=[batch.pk])
    restore = restored()
    assert Desk("finance").get(file).status_code == 200
    give(restore, paid(listed, month()))
    reopened(restore)
    assert Desk("finance").get(file).status_code == 409
    Desk("finance").do(ending, batch, reason="Reconciled.", unpaid="on")
    assert payments.figures()["count"] == (ending == "batch.withdraw")
    jobs.catch_up()
    assert books(listed) == ["monthly disbursed 600.00"]


def test_a_restricted_case_is_counted_and_looks_like_one_that_is_not_here():
    (agreement,) = payments.calculated()
    make.restrict(agreement)
    restore = restored()
    give(restore, paid(agreement, month()))
    assert "Paid, with no agreement here" in Desk("finance").read(restore)
    assert books(agreement) == ["monthly disbursed 600.00"]


def test_a_restricted_case_that_someone_else_recorded_is_neither_named_nor_counted():
    listed, ticked = payments.calculated(2)
    for agreement in (listed, ticked):
        make.restrict(agreement, to=["supervisor", "finance"])
    restore = restored()
    give(restore, paid(listed, month()), paid("MISTYPED", month(), "25.00"))
    Desk("finance").do("restore.paid", payments.payment(ticked), evidence="Batch 7")

    assert "$1,225.00" in Desk("finance").read(restore)
    page = Desk("finance2").read(restore)
    assert "MISTYPED" in page
    assert not [each for each in (str(listed), str(ticked), "600.00", "1,225.00") if each in page]


def test_ticked_payments_are_recorded_during_a_restore_only():
    ticked, single, left = map(payments.payment, payments.calculated(3))
    restore, desk = restored(), Desk("finance")
    desk.do("restore.paid_many", rows=[ticked], evidence="Batch 7")
    desk.do("restore.paid", single, evidence="Batch 8")
    url = reverse("restore_payments", args=[restore.pk])
    assert records_in(desk.get(url)) == [left.pk]
    assert records_in(desk.get(f"{url}?tab=paid")) == [ticked.pk, single.pk]
    reopen(restore)
    assert "only for the pause after a restore" in desk.read(
        reverse("do", args=["restore.paid", left.pk])
    )


def test_a_confirmation_that_was_opened_before_a_list_came_is_stale():
    (agreement,) = payments.calculated()
    restore = restored()
    form = Desk("finance2").open("restore.confirm_payments", restore)
    give(restore, paid(agreement, month()))
    assert form.send(**VOUCHED).status_code == 409


FAULTS = {
    "add up to": {"total": "1.00"},
    "Row 3: “Total” looks like a row of totals": {"reference": "Total", "month": ""},
    "Row 3: Give its month": {"month": ""},
    "Row 3, column month: “March” is not a month": {"month": "March"},
    "Row 3: Its month has not ended": {"month": "2199-01"},
    "Row 3: Its month is before": {"month": "2001-01"},
    "Row 3: Its currency": {"currency": "EUR"},
    "Row 3: Its state": {"state": "returned"},
    "Row 3: Its amount": {"amount": "0"},
    "not USD. Its amount must be above zero": {"currency": "EUR", "amount": "0"},
    "Row 3: A top-up or reissue needs its number": {"kind": "top_up"},
    "Row 3: It adds to a monthly payment": {"kind": "top_up", "payment": "9"},
    "Row 3: An earlier row": {"reference": "FIRST", "amount": "1.00"},
    "Row 3: It is already recorded": {"reference": "PAID", "amount": "1.00"},
}


def test_a_list_with_a_fault_names_its_row_and_changes_nothing():
    payments.calculated(reference="PAID")
    payments.disbursed()
    for reference in ("FIRST", "SECOND"):
        payments.calculated(reference=reference)
    restore = restored()
    first, second = paid("FIRST", month()), paid("SECOND", month())
    for sentence, fault in FAULTS.items():
        response = give(restore, first, second | fault, total=fault.get("total"))
        assert (response.status_code, sentence in text(response)) == (422, True), text(response)
    assert not Disbursement.objects.exists()
    assert give(restore, first, second).status_code == 302


@pytest.mark.parametrize(
    ("stray", "sentence"),
    [("A100200", "more than 100,000 rows"), ("GR99000", "99,000 rows and 200 columns")],
)
def test_a_workbook_past_a_lists_limits_is_refused_before_it_is_loaded(stray, sentence):
    (agreement,) = payments.calculated(1)
    row, saved = paid(agreement, month()), BytesIO()
    with Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, row)
        sheet.write_row(1, 0, row.values())
        sheet.write(stray, "x")
    restore = restored()
    form = Desk("finance").open("restore.list_paid", restore)
    response = form.send(file=SimpleUploadedFile("list.xlsx", saved.getvalue()), total="600")
    assert (response.status_code, sentence in text(response)) == (422, True), text(response)
    assert not Disbursement.objects.exists()


def test_a_listed_payment_finds_its_agreement_however_either_spells_the_reference():
    clean, unclean = (payments.calculated(reference=each)[0] for each in ("ZW-1", "ZW-2"))
    with make.past_the_guards():
        Case.objects.filter(pk=unclean.pk).update(reference="ZW\u200b-2")
    restore = restored()
    give(restore, paid("ZW\u20111", month()), paid("ZW-2", month()))
    reopened(restore)
    assert books(clean) == books(unclean) == ["monthly disbursed 600.00"]


def test_a_sheet_of_a_list_that_was_not_read_is_named():
    (agreement,) = payments.calculated(1)
    row, saved = paid(agreement, month()), BytesIO()
    with Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, row)
        sheet.write_row(1, 0, row.values())
        book.add_worksheet("Second week").write_row(0, 0, ["Case", "Paid"])
    restore, desk = restored(), Desk("finance")
    file = SimpleUploadedFile("list.xlsx", saved.getvalue())
    response = desk.open("restore.list_paid", restore).send(file=file, total="600")
    assert response.status_code == 302
    assert "Sheets with data that were not read: Second week." in desk.read(restore)


def test_a_rows_unreadable_cells_and_its_other_faults_are_listed_together_and_once():
    (agreement,) = payments.calculated(1)
    faults = {"month": "March", "amount": "lots", "currency": "EUR"}
    said = text(give(restored(), paid(agreement, month()) | faults, total="1.00"))
    assert "Row 2, column month: “March” is not a month" in said
    assert "Row 2, column amount: “lots” is not an amount" in said
    assert "Row 2: Its currency is not USD." in said
    assert "Give its month" not in said
    assert "above zero" not in said
