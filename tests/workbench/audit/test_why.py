from datetime import timedelta

import pytest
from django.urls import reverse

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from reviews.payments import jobs
from tests.support import audit, cast, lifecycle, make, payments, sweep
from tests.support.desk import Desk, records_in
from workbench.demo.acting import act
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def why(agreement, month=None):
    query = f"?month={month:%Y-%m}" if month else ""
    return Desk("auditor").read(reverse("why", args=[agreement.pk]) + query)


def exported(agreement, month=None):
    query = f"&month={month:%Y-%m}" if month else ""
    return audit.rows_in(Desk("auditor").get(f"/agreements/{agreement.pk}/why/?export=xlsx{query}"))


def words(notice):
    return " ".join(notice.body.split())


@pytest.fixture
def stopped(agency):
    """Suspended from the 11th of last month."""
    make.live()
    (agreement,) = payments.calculated(since=-2)
    on = payments.month() + timedelta(days=10)
    audit.suspended(agreement, by="supervisor", on=on, note="Staying with an aunt")
    jobs.catch_up()
    return agreement


def test_one_page_has_the_decision_the_money_and_the_notice(stopped):
    (notice,) = sweep.send_email()
    page = why(stopped)
    assert "Supervisor (Supervisor, Alder County)" in page
    assert "Staying with an aunt" in page
    assert f"${payments.payment(stopped).amount}, 10 days" in page
    assert "Yes, the family was told" in page
    assert words(notice) in page
    assert notice.address in page


@pytest.mark.parametrize(
    ("outcome", "answer"),
    [
        (None, "Not yet"),
        (DeliveryState.UNKNOWN, "Not known"),
        (DeliveryState.REFUSED, "No: the notice did not"),
    ],
)
def test_a_notice_without_a_receipt_is_never_called_told(stopped, outcome, answer):
    if outcome:
        sweep.send_email(outcome)
    page = why(stopped)
    assert answer in page
    assert "Yes, the family" not in page


def test_a_finding_outweighs_a_receipt_and_a_reissue_makes_up_for_it(stopped):
    (notice,) = sweep.send_email()
    Desk("regional").do("delivery.find", notice, arrived="no", evidence="It bounced.")
    assert "No: the notice did not reach" in why(stopped)
    Desk("regional").do("recipient.confirm_address", notice.recipient, reason="They rang.")
    Desk("regional").do("delivery.reissue", notice, reason="Once more")
    assert "Not yet" in why(stopped)
    sweep.send_email()
    assert "Yes, the family was told" in why(stopped)


def test_the_notice_of_an_earlier_stop_does_not_answer_for_a_later_one(stopped):
    sweep.send_email()
    audit.do("reinstate", stopped, on=payments.month() + timedelta(days=15))
    audit.suspended(stopped)
    assert "Not yet" in why(stopped)
    assert "Yes, the family" not in why(stopped)
    assert "Yes, the family" in why(stopped, payments.month())


def test_a_stop_that_was_corrected_away_is_no_longer_one(stopped):
    audit.do("correct_status", stopped, on=payments.month() + timedelta(days=10))
    assert "No decision stopped the payment" in why(stopped, payments.month())


def test_a_stop_whose_date_was_corrected_still_says_why_it_was_decided(stopped):
    assert "Corrected later" not in why(stopped)
    same = {"status": "suspended", "reason": "temporarily_absent"}
    audit.do("correct_status", stopped, **same, on=payments.month(), note="She left sooner")
    decided, _heading, corrected = why(stopped).partition("Corrected later")
    assert "Supervisor (Supervisor, Alder County)" in decided
    assert "Staying with an aunt" in decided
    assert "She left sooner" in corrected
    assert [(row["What"], row["Who"], row["Why"]) for row in exported(stopped) if row["Who"]] == [
        ("Suspended", "Supervisor", "Staying with an aunt"),
        ("Correction", "State Lead", "She left sooner"),
    ]


def test_a_corrected_reason_and_date_are_not_put_down_to_whoever_first_decided(stopped):
    other = {"status": "suspended", "reason": "eligibility_in_question"}
    audit.do("correct_status", stopped, **other, on=payments.month(), note="The wrong reason")
    first = f"first recorded from {payments.month():%b 11, %Y}, with this reason: The child is away"
    decision, correction = (row for row in exported(stopped) if row["Who"])
    assert first in why(stopped).partition("Corrected later")[0]
    assert (first in decision["Note"], bool(correction["Note"])) == (True, False)


def test_a_month_that_waits_to_be_calculated_again_says_so_in_a_sentence(stopped):
    audit.do("reinstate", stopped, on=payments.month() + timedelta(days=15))
    held_up = [row["Reason"] for row in exported(stopped) if row["What"] == "Held up"]
    assert "This month's payment may not be up to date. Being recalculated." in held_up


def test_a_stop_that_a_correction_carries_on_gives_both_reasons(stopped):
    audit.do("reinstate", stopped, on=payments.month() + timedelta(days=15))
    audit.do("correct_status", stopped, on=payments.month() + timedelta(days=20), note="Back later")
    newest = why(stopped).partition("Who")[2].partition("Not paid")[0]
    assert "Back later" in newest
    assert "Staying with an aunt" in newest


def test_an_amount_of_nothing_that_is_carried_on_is_not_blamed_on_the_raise():
    agreement = make.agreement()
    audit.do(
        "amend",
        agreement,
        monthly_amount="0",
        confirm_amount="on",
        on=payments.month(-3),
        note="Other income",
    )
    audit.do("amend", agreement, monthly_amount="700", on=payments.month(-2), note="A raise")
    audit.do("correct_terms", agreement, on=payments.month(-1), note="A month too soon")
    page = why(agreement, payments.month(-2))
    assert "A month too soon" in page
    assert "Other income" in page
    assert "A raise" not in page


@pytest.mark.parametrize(("days", "had_stopped"), [(-5, True), (5, False)])
def test_an_imported_per_diem_had_already_stopped_only_if_it_had_begun(days, had_stopped):
    agreement = make.agreement(programme="relative-rate", per_diem_from=make.day(days))
    page = why(agreement, make.day(days))
    assert "The workbench sent no notice" in page
    assert ("The payment had already stopped" in page) == had_stopped


def test_a_month_that_nobody_stopped_says_what_holds_it_up(stopped):
    assert "Finance has not released" in why(stopped, payments.month(-2))
    assert "No decision stopped" in why(stopped, payments.month(-2))
    assert "does not pay for months before" in why(stopped, payments.month(-3))
    assert "had not begun" in why(stopped, payments.month(-30))
    assert "has no payee ID" in why(payments.calculated(payee_id="")[0], payments.month())


def test_a_stop_by_a_review_shows_its_findings():
    notice = make.notice(outcome="terminated", reason="adoption", note="The order was seen.")
    page = why(notice.case)
    assert "The order was seen." in page
    assert words(notice) in page
    assert exported(notice.case)[0]["Findings"] == "The order was seen."


def test_a_stop_by_a_sweep_shows_the_run_and_the_warning_before_it():
    make.live()
    (agreement,) = sweep.overdue()
    (warning,) = sweep.warn()
    sweep.execute(run := sweep.preview(), suspend=1)
    page = why(agreement)
    assert str(run) in page
    assert words(warning) in page
    assert "Not yet" in page
    stop, before, *_month = exported(agreement)
    assert (stop["Run"], before["Text"]) == (str(run), warning.body)


def test_a_per_diem_and_an_amount_of_nothing_are_stops_too():
    per_diem = audit.do("record_per_diem", make.agreement(programme="relative-rate"))
    nothing = audit.do("amend", make.agreement(), monthly_amount="0", confirm_amount="on")
    for agreement, label in [(per_diem, "A per diem takes"), (nothing, "Monthly amount of $0.00")]:
        assert label in why(agreement)
        assert words(lifecycle.notices(agreement)[-1]) in why(agreement)
    make.agreement()
    assert records_in(Desk("auditor").get("/audit/stopped/")) == [per_diem.pk, nothing.pk]


def test_a_stop_from_before_the_import_claims_no_notice():
    page = why(lifecycle.in_status("terminated", "death"))
    assert "The workbench sent no notice. The payment had already stopped" in page


def test_the_payment_the_agreement_and_the_auditors_home_all_lead_to_it(stopped):
    desk, url = Desk("auditor"), reverse("why", args=[stopped.pk])
    assert f'{url}?month={payments.month():%Y-%m}"' in desk.get(payments.payment(stopped)).text
    assert f'"{url}"' in desk.get(stopped).text
    assert 'action="/audit/stopped/"' in desk.get("/").text
    assert f'"{url}"' in desk.get(f"/audit/stopped/?tab=all&q={stopped}").text


def test_a_bad_month_is_named(stopped):
    assert "Give a month as" in Desk("auditor").read(f"/agreements/{stopped.pk}/why/?month=13")


def test_the_answer_exports_with_the_notices_text(stopped):
    (notice,) = sweep.send_email()
    stop, *month = exported(stopped)
    assert (stop["Text"], stop["From"]) == (notice.body, payments.month() + timedelta(days=10))
    assert [row["What"] for row in month] == ["Held up", "Total due", "Payment", "Payment"]
    assert month[1]["Amount"] == float(payments.payment(stopped).amount)


def test_the_export_says_what_holds_up_a_payment_that_nobody_stopped():
    (agreement,) = payments.calculated(payee_id="")
    no_stop, held_up, due, payment = exported(agreement, payments.month())
    assert "No decision stopped the payment" in no_stop["Reason"]
    assert held_up["Reason"] in why(agreement, payments.month())
    assert "no payee ID" in held_up["Reason"]
    assert (due["Amount"], payment["Amount"]) == (600, 600)


def links_under(heading, entry):
    page = Desk("supervisor").get(entry).text
    return page.partition(f"<h2>{heading}</h2>")[2].partition("</section>")[0]


def test_an_entry_leads_to_its_own_notice_and_payments_and_back(stopped):
    act(cast.person("regional"), "agreement.reinstate", stopped, on=make.today(), note="Back")
    jobs.catch_up()
    suspension, reinstatement = Entry.objects.filter(
        action__in=["agreement.suspend", "agreement.reinstate"]
    ).order_by("pk")
    notices = links_under("Notices about this change", suspension)
    recalculated = Entry.objects.filter(subject_type="payment", pk__gt=suspension.pk)

    assert {
        row.kind for row in Delivery.objects.all() if f'"{row.get_absolute_url()}"' in notices
    } == {"suspended"}
    assert {entry.pk < reinstatement.pk for entry in recalculated} == {True, False}
    for entry in recalculated:
        cause, other = [suspension, reinstatement][:: 1 if entry.pk < reinstatement.pk else -1]
        assert entry.get_absolute_url() in links_under(
            "Payments recalculated because of this", cause
        )
        assert entry.get_absolute_url() not in links_under(
            "Payments recalculated because of this", other
        )
        assert cause.get_absolute_url() in links_under("The change that caused this", entry)
    assert suspension.get_absolute_url() in Desk("supervisor").get(stopped).text
