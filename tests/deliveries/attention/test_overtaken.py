"""A notice goes only while it is true, and the family is still told what now holds."""

from datetime import timedelta

import pytest
import time_machine
from babel.dates import format_date
from django.urls import reverse
from django.utils import timezone

from deliveries.ledger.models import Delivery
from tests.support import lifecycle, make, messages, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.sweep import send_all
from workbench.authority.models import Case, Office
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options

pytestmark = pytest.mark.usefixtures("agency")


def decide(agreement, step):
    """Take one decision, such as "amend 700", and return the first notice that it led to."""
    name, _, value = step.partition(" ")
    known = len(lifecycle.notices(agreement))
    agreement, code = lifecycle.fresh(agreement), f"agreement.{name}"
    match name:
        case "renew":
            changes = {"monthly_amount": value, "effective_on": make.day(-3)} if value else {}
            outcome = "continued_with_changes" if value else "continued"
            make.notice(agreement, outcome=outcome, **changes)
        case "reschedule":
            Desk("state.lead").do("review.reschedule", make.review(agreement), due_on=make.day(30))
            return None
        case _:
            answers = lifecycle.answers_to(code)
            if name == "record_per_diem":
                answers["on"] = value and make.day(int(value))
            elif name == "change_caregiver" and value:
                answers["payee_id"] = value
            elif value:
                answers["monthly_amount"] = value
            if name == "correct_terms":
                answers["on"] = agreement.terms_since
            Desk("state.lead").do(code, agreement, **answers)
    return lifecycle.notices(agreement)[known]


def family(first_steps, **columns):
    """An agreement whose earlier notices arrived, and the waiting notice of its last step."""
    status = "pending" if first_steps[0] == "activate" else "active"
    agreement = lifecycle.in_status(status, programme="relative-rate", **columns)
    for step in first_steps[:-1]:
        stuck.delivered(decide(agreement, step))
    return agreement, decide(agreement, first_steps[-1])


OVERTAKEN = [
    (["suspend"], ["reinstate"]),
    (["suspend"], ["terminate"]),
    (["suspend"], ["reinstate", "suspend"]),
    (["suspend", "reinstate"], ["suspend"]),
    (["suspend", "reinstate"], ["record_per_diem 0"]),
    (["activate"], ["expire"]),
    (["amend 700"], ["amend 800"]),
    (["amend 700"], ["amend 800", "amend 700"]),
    (["amend 700"], ["terminate"]),
    (["renew 700"], ["amend 800"]),
    (["renew"], ["amend 700"]),
    (["renew"], ["suspend"]),
    (["renew"], ["record_per_diem 0"]),
    (["suspend", "renew"], ["reinstate"]),
    (["record_per_diem 5"], ["record_per_diem 9"]),
    (["record_per_diem 5"], ["record_per_diem"]),
    (["record_per_diem 5", "record_per_diem"], ["record_per_diem 5"]),
    (["transfer"], ["terminate"]),
    (["change_caregiver"], ["terminate"]),
    (["suspend", "correct_terms 650"], ["reinstate"]),
]


@pytest.mark.parametrize(("first", "then"), OVERTAKEN, ids="+".join)
def test_an_overtaken_notice_cannot_be_reissued(first, then):
    agreement, row = family(first)
    desk, reissue = Desk("state.lead"), action_url("delivery.reissue", stuck.refused(row))
    assert token_in(desk.get(reissue))

    for step in then:
        decide(agreement, step)

    assert not token_in(desk.get(reissue))
    assert "a later decision changed what it announces" in desk.read(reissue)
    assert "Close it. It cannot be sent again: a later decision" in desk.read(row)


def test_the_list_and_its_export_say_to_close_a_row_that_was_overtaken_after_it_failed():
    (overtaken, row), (_agreement, other) = family(["suspend"]), family(["suspend"])
    stuck.refused(row), stuck.refused(other)
    decide(overtaken, "reinstate")
    desk, url = Desk("supervisor"), "/deliveries/?tab=attention"

    for page in (desk.read(url), b"".join(desk.get(f"{url}&export=csv")).decode()):
        first, _, second = page.partition(other.case.reference)
        assert "Close it" in first
        assert "Send it again or close it" not in first
        assert "Send it again or close it" in second


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (["suspend"], ["amend 700"]),
        (["suspend"], ["renew"]),
        (["amend 700"], ["suspend"]),
        (["amend 700"], ["renew"]),
        (["renew"], ["record_per_diem 5"]),
        (["record_per_diem 5"], ["renew"]),
        (["record_per_diem 0"], ["terminate"]),
    ],
    ids="+".join,
)
def test_a_notice_that_is_still_true_goes_as_it_was(first, then):
    agreement, row = family(first)
    for step in then:
        decide(agreement, step)
    assert row in send_all()


OUTDATED = [
    (["suspend", "reinstate"], "amend 700", "start again", "$700.00", "$600.00"),
    (["activate"], "amend 700", "began on", "$700.00", "$600.00"),
    (["renew 700"], "suspend", "from $600.00 to $700.00", "changed", "renewal"),
    (["renew 700"], "terminate", "from $600.00 to $700.00", "changed", "renewal"),
    (["suspend", "renew 700"], "reinstate", "from $600.00 to $700.00", "changed", "stopped"),
    (["correct_terms 650"], "suspend", "$650.00", "Stopped for now", ": Active"),
]


@pytest.mark.parametrize(("first", "then", "news", "true", "untrue"), OUTDATED)
def test_news_that_still_holds_is_sent_in_new_words(first, then, news, true, untrue):
    agreement, row = family(first)
    assert untrue in row.body
    decide(agreement, then)

    (again,) = (each for each in send_all() if each.predecessor_id == row.pk)

    assert (news in again.body, true in again.body, untrue in again.body) == (True, True, False)
    assert stuck.row(row).obstacle == "outdated"
    assert stuck.listed(Desk("state.lead")) == []


@pytest.mark.parametrize("code", ["delivery.reissue", "deliveries.reissue"])
def test_a_reissue_shows_and_sends_the_day_to_which_the_renewal_has_moved(code):
    agreement, row = family(["renew"])
    stuck.refused(row)
    decide(agreement, "reschedule")
    desk, day = Desk("supervisor"), make.day(30)

    form = desk.open(code, row) if code == "delivery.reissue" else desk.open(code, rows=[row])
    form.send()

    (again,) = send_all()
    assert f"is due on {day:%B} {day.day}, {day.year}." in again.body
    assert " ".join(again.body.split()) in text(form.page)


def test_a_form_that_was_opened_before_the_later_decision_reissues_nothing():
    agreement, row = family(["suspend"])
    desk = Desk("supervisor")
    stuck.refused(row)
    one, many = desk.open("delivery.reissue", row), desk.open("deliveries.reissue", rows=[row])
    decide(agreement, "reinstate")

    assert one.send().status_code == 409
    assert "a later decision" in desk.read(many.send().url)
    assert [each.kind for each in send_all()] == ["reinstated"]


def test_a_reissue_sends_no_words_that_its_form_did_not_show():
    agreement, row = family(["suspend", "reinstate"])
    desk = Desk("supervisor")
    stuck.refused(row)
    one, many = desk.open("delivery.reissue", row), desk.open("deliveries.reissue", rows=[row])
    decide(agreement, "amend 700")

    refused = one.send()

    assert refused.status_code == 409
    assert "You will get $700.00" in text(refused)
    assert "This row changed after you opened the form" in desk.read(many.send().url)
    assert not stuck.row(row).reissued_as
    desk.do("delivery.reissue", row)
    assert "$700.00" in Delivery.objects.get(predecessor=row).body


def test_a_change_of_address_reissues_only_what_is_true_and_says_so():
    agreement, _row = family(["suspend"])
    decide(agreement, "reinstate")
    decide(agreement, "amend 700")
    details = {"channel": "email", "address": "moved@example.org", "consent": "on"}

    told = Desk("supervisor").do(
        "recipient.change", agreement.caregiver, **details, language="en", reissue="on"
    )

    assert "2 waiting notices will go to the new details." in told
    assert "Not sent again: a later decision changed what it announces." in told
    reinstated, amended = send_all()
    assert (reinstated.kind, amended.kind) == ("reinstated", "amended")
    assert "$700.00" in reinstated.body


def test_a_batch_takes_a_rewritten_letter_in_place_of_the_old_and_drops_an_overtaken_one():
    agreement, suspension = family(["suspend"], consent="no")
    reinstatement = decide(agreement, "reinstate")
    decide(agreement, "amend 700")
    desk, batch = Desk("supervisor"), stuck.batch(suspension)
    sheets = reverse("letter_sheets", args=[batch.pk])

    assert "You will get $700.00" in desk.read(sheets)
    assert "stopped for now" not in desk.read(sheets)
    assert batch.sheets.count() == 2

    decide(agreement, "suspend")

    assert "start again" not in desk.read(sheets)
    assert "Take these out" in desk.read(batch)
    again = Delivery.objects.get(predecessor=reinstatement)
    assert f"Say what happened to {again}" in text(desk.open("letters.posted", batch).send())


@pytest.mark.parametrize(
    ("language", "untrue", "true"),
    [("en", "is due on", "was due on"), ("ko", "다음 갱신 기한은", "지났으나")],
)
def test_no_notice_says_that_a_renewal_is_due_on_a_day_that_has_passed(language, untrue, true):
    late = make.agreement(renewal_due=make.day(-3), paper_due=make.day(-9), language=language)
    soon = make.agreement(renewal_due=make.day(1), paper_due=make.day(-9), language=language)
    for agreement in (late, soon):
        make.submitted(agreement, "paper")
    assert true in lifecycle.notices(late)[0].body
    assert untrue in lifecycle.notices(soon)[0].body

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        sent = send_all()

    assert [(true in row.body, untrue in row.body) for row in sent] == [(True, False)] * 2


def test_a_notice_stored_with_the_first_releases_words_is_judged_by_them():
    english = "{monthly_amount} a month. {next_renewal}"
    first_release = "{monthly_amount} a month. The next renewal is due on {renewal_due}."
    make.change_policy((english, first_release))
    late, timely = (
        make.agreement(renewal_due=make.day(n), paper_due=make.day(-9)) for n in (-3, 3)
    )
    for agreement in (late, timely):
        make.submitted(agreement, "paper")
    make.change_policy((first_release, english))

    unchanged, rewritten = send_all()

    assert (unchanged.case, unchanged.predecessor) == (timely.case, None)
    assert "was due on" in rewritten.body


@pytest.mark.parametrize("language", ["en", "ko", "es"])
def test_a_corrected_amount_is_told_with_the_one_that_it_replaces(language):
    _agreement, row = family(["correct_terms 650"], language=language)
    assert "600" in row.body
    assert "650" in row.body


@pytest.mark.parametrize(
    ("step", "kind"), [("suspend", "suspended"), ("record_per_diem 5", "per_diem")]
)
def test_a_new_caregiver_is_told_what_stops_the_payments(step, kind):
    agreement, _row = family([step])
    decide(agreement, "change_caregiver")

    told = {(row.kind, row.address) for row in send_all() if row.kind != "caregiver_ends"}

    assert told == {("caregiver_begins", "new@example.org"), (kind, "new@example.org")}


@pytest.mark.parametrize("steps", [["suspend"], ["amend 700"], ["renew"], ["record_per_diem 5"]])
def test_after_a_transfer_a_notice_sends_the_family_to_their_new_office(steps):
    agreement, row = family(steps)
    old = agreement.case.office.name
    decide(agreement, "transfer")

    (again,) = (each for each in send_all() if each.kind == row.kind)

    assert again.body == row.body.replace(old, lifecycle.fresh(agreement).case.office.name)
    assert old not in again.body


def test_a_new_name_or_wording_stops_no_true_notice():
    agreement, row = family(["suspend", "reinstate"])
    make.change_policy(("start again as of", "resume on"))
    with make.past_the_guards():
        Case.objects.filter(pk=agreement.pk).update(subject="Another Name")
        Office.objects.filter(code="ALDER").update(name="Renamed County")

    assert send_all() == [row]


def test_an_older_senders_claim_overtakes_nothing():
    agreement, row = family(["suspend", "reinstate"])
    claim = {"recipient": agreement.caregiver.payee_id, "date": make.day(-90), "kind": "suspended"}
    import_rows("claims", [claim], Options())
    assert send_all() == [row]
    reissue = action_url("delivery.reissue", Delivery.objects.get(state="legacy_unknown"))
    assert "old system has no text" in Desk("supervisor").read(reissue)


@pytest.mark.parametrize("language", ["en", "ko", "es"])
def test_an_amount_that_changes_during_a_suspension_is_told_with_the_old_one_and_its_day(language):
    _agreement, row = family(["suspend", "renew 700"], language=language)
    for fact in ("600", "700", format_date(make.day(-3), "long", locale=language)):
        assert fact in row.body


def test_nothing_is_written_approved_or_sent_to_a_former_caregiver():
    agreement, desk = make.agreement(), Desk("supervisor")
    tie, written = messages.tie(agreement), messages.written(agreement)
    approved = messages.approved(agreement)
    for _ in range(2):
        messages.after(messages.approved(agreement), "message.send")
    refused, waiting = Delivery.objects.order_by("pk")
    stuck.refused(refused)
    form = desk.open("message.send", approved)

    decide(agreement, "change_caregiver")

    assert form.send().status_code == 409
    for code, subject in [
        ("message.write", tie),
        ("message.approve_and_send", written),
        ("message.activate", approved),
        ("delivery.reissue", refused),
    ]:
        assert not token_in(desk.get(action_url(code, subject))), code
        assert "no longer the caregiver" in desk.read(action_url(code, subject)), code
    assert {row.kind for row in send_all()} == {"caregiver_begins", "caregiver_ends"}
    assert stuck.row(waiting).obstacle == "not_caregiver"
