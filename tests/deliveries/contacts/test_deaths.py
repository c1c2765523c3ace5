"""Nothing is addressed to a caregiver who has died."""

import pytest
from django.urls import reverse

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement, Review
from reviews.casework.models import Findings
from tests.support import lifecycle, make, messages, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.recipients import fresh, ledger, run_migration

pytestmark = pytest.mark.usefixtures("agency")


def end(agreement, whose):
    answers = {"reason": "death", "whose_death": whose, "on": make.today()}
    return Desk("supervisor").do("agreement.terminate", agreement, **answers)


def correct(agreement, **answers):
    answers = {"note": "It was wrong.", "on": make.today(), **answers}
    return Desk("regional").do("agreement.correct_status", agreement, **answers)


def newest(agreement):
    return Delivery.objects.filter(case=agreement.pk).latest("pk")


def reported(whose="estate"):
    return make.submitted(outcome="terminated", reason="death", whose_death=whose, note="Sad news")


def test_every_form_that_takes_a_death_asks_whose():
    agreement, desk = make.agreement(), Desk("regional")
    answers = {"reason": "death", "on": make.today(), "completed_on": make.today(), "note": "A"}
    answers |= {"status": "terminated", "outcome": "terminated"}
    subjects = {
        "agreement.terminate": agreement,
        "agreement.correct_status": agreement,
        "review.submit": make.review(agreement),
    }

    for code, subject in subjects.items():
        response = desk.open(code, subject).send(**answers)
        assert response.status_code == 422
        assert "Choose who died." in text(response)


@pytest.mark.parametrize("route", ["by hand", "review", "correction"])
@pytest.mark.parametrize(
    ("whose", "row", "greeting"),
    [
        ("child", ("prepared", "", "email"), "Dear Caregiver"),
        ("estate", ("prepared", "", "letter"), "To the family or estate of Caregiver"),
        ("nobody", ("cancelled", "died", "letter"), "To the family or estate of Caregiver"),
    ],
)
def test_the_notice_goes_to_whoever_is_left(route, whose, row, greeting):
    if route == "review":
        agreement = (review := reported(whose)).agreement
        assert not fresh(agreement).death
        assert greeting in Desk("supervisor").read(review)
        Desk("supervisor").do("review.approve", review)
    elif route == "by hand":
        end(agreement := make.agreement(), whose)
    else:
        agreement = lifecycle.in_status("terminated", "adoption")
        correct(agreement, status="terminated", reason="death", whose_death=whose)

    assert ledger(agreement) == [row]
    assert newest(agreement).body.startswith(greeting)
    who = agreement.case.subject if whose == "child" else agreement.caregiver.name
    assert f"We are so sorry to learn that {who} has died." in newest(agreement).body
    assert "Here is why" not in newest(agreement).body
    assert newest(agreement).recipient_epoch == fresh(agreement).epoch


def test_the_preview_names_the_estate_and_changes_nothing():
    agreement, desk = make.agreement(), Desk("supervisor")
    answers = {"reason": "death", "whose_death": "estate", "on": make.today()}

    answers["capability"] = desk.open("agreement.terminate", agreement).token

    page = desk.client.post(
        reverse("notice_preview", args=["agreement.terminate", agreement.pk]), answers
    )

    assert f"Letter to Estate of {agreement.caregiver}" in text(page)
    assert not fresh(agreement).death


def test_the_letter_and_its_envelope_are_addressed_to_the_estate():
    end(agreement := make.agreement(), "estate")

    batch = stuck.batch(newest(agreement))

    sheet = Desk("supervisor").read(reverse("letter_sheets", args=[batch.pk]))
    assert f"Estate of {agreement.caregiver} {agreement.caregiver.postal_address}" in sheet


def test_what_waited_on_their_other_agreement_stops_and_later_notices_go_to_the_estate():
    ended, other = messages.siblings("ALDER", "CEDAR")
    waiting = make.notice(other)

    end(ended, "estate")

    assert ledger(other) == [("cancelled", "died", "email")]
    assert not token_in(Desk("outsider").get(action_url("delivery.reissue", waiting)))
    Desk("outsider").do("agreement.amend", other, monthly_amount="610", on=make.today())
    assert newest(other).channel == "letter"
    assert newest(other).body.startswith("To the family or estate of")


def test_a_letter_that_was_printed_before_the_death_is_taken_out():
    letter = stuck.letter()
    batch = stuck.batch(letter)

    Desk("supervisor").do("recipient.record_death", letter.recipient, death="estate", reason="Told")

    sheets = Desk("supervisor").read(reverse("letter_sheets", args=[batch.pk]))
    assert "the recipient has died" in sheets
    assert "Dear Caregiver" not in sheets


@pytest.mark.parametrize(
    "answers",
    [
        {"status": "active"},
        {"status": "terminated", "reason": "adoption", "whose_death": "estate"},
        {"status": "terminated", "reason": "death", "whose_death": "child"},
    ],
)
def test_correcting_the_entry_takes_the_death_back(answers):
    end(agreement := make.agreement(), "estate")

    correct(agreement, **answers)

    assert [state for state, *_ in ledger(agreement)] == ["cancelled", "prepared"]
    assert newest(agreement).channel == "email"
    assert newest(agreement).body.startswith("Dear Caregiver")


def test_a_death_outlasts_a_correction_if_someone_says_so_or_another_agreement_reports_it():
    end(alone := make.agreement(), "estate")
    first, second = messages.siblings("ALDER", "ALDER")
    end(first, "estate")
    end(second, "estate")

    correct(alone, status="active", death_stands="on")
    correct(first, status="active")

    assert (fresh(alone).death, fresh(first).death) == ("estate", "estate")
    correct(second, status="active")
    assert not fresh(second).death


def test_once_a_mistake_is_undone_what_it_stopped_can_be_reissued():
    waiting, desk = make.notice(), Desk("supervisor")
    desk.do("recipient.record_death", waiting.recipient, death="nobody", reason="A call")

    desk.do("recipient.undo_death", waiting.recipient, reason="It was someone else.")
    desk.do("delivery.reissue", waiting)

    assert ledger(waiting.case) == [("cancelled", "died", "email"), ("prepared", "", "email")]


def test_findings_cannot_mark_a_new_caregiver_as_dead():
    review, desk = reported(), Desk("supervisor")
    successor = make.agreement().caregiver
    handover = {"known": successor.payee_id, "first_month": f"{make.today():%Y-%m}"}
    desk.do("agreement.change_caregiver", review.agreement, **handover)

    assert "no longer the caregiver" in attempt_approval(review)
    assert not fresh(successor).death


def attempt_approval(review):
    desk, url = Desk("supervisor"), action_url("review.approve", review)
    page = desk.get(url)
    if token := token_in(page):
        page = desk.client.post(url, {"capability": token})
    assert Review.objects.get(pk=review.pk).is_open
    return text(page)


def test_someone_who_has_died_cannot_be_made_a_caregiver():
    end(ended := make.agreement(), "nobody")
    form = Desk("supervisor").open("agreement.change_caregiver", make.agreement())

    response = form.send(known=ended.caregiver.payee_id, first_month=f"{make.today():%Y-%m}")

    assert "is on record as having died" in text(response)


def test_findings_from_the_first_release_that_do_not_say_who_died_must_be_returned():
    review = reported("child")
    with make.past_the_guards():
        old = review.findings
        old.pk, old.whose_death = None, ""
        Findings.objects.bulk_create([old])
        Review.objects.filter(pk=review.pk).update(findings=old)

    assert "do not say who died" in attempt_approval(review)


def test_after_an_upgrade_nothing_goes_until_someone_says_whose_death_it_was():
    ended, other = messages.siblings("ALDER", "ALDER")
    end(ended, "child")
    imported = make.agreement(status="terminated", status_reason="death", renewal_due="")
    with make.past_the_guards():
        Agreement.objects.update(whose_death="")

    run_migration("reviews", "ask_whose_death")

    assert make.notice(other).obstacle == "death_unclear"
    assert not fresh(imported).death
    Desk("supervisor").do("recipient.undo_death", ended.caregiver, reason="The child died.")
    assert fresh(other).route == ("email", other.caregiver.address, "")


def test_a_message_goes_only_to_whom_it_was_approved_for_the_person_or_their_estate():
    agreement, desk = make.agreement(), Desk("supervisor")
    to_person = messages.approved(agreement)
    desk.do("recipient.record_death", agreement.caregiver, death="estate", reason="A call")
    to_estate = messages.approved(agreement)

    assert "approved before their death" in desk.read(action_url("message.send", to_person))
    assert token_in(desk.get(action_url("message.send", to_estate)))

    desk.do("recipient.undo_death", agreement.caregiver, reason="It was someone else.")

    assert token_in(desk.get(action_url("message.send", to_person)))
    assert "approved for their estate" in desk.read(action_url("message.send", to_estate))


def household():
    """One person on two records in two offices, and someone else who lives with them."""
    people = [("Ann Lee", "ALDER"), ("LEE, Ann M.", "CEDAR"), ("Bo Lee", "ALDER")]
    return [make.agreement(recipient=n, office=o, postal_address="4 Elm St") for n, o in people]


def test_a_death_holds_the_notices_of_a_twin_with_their_name_until_a_supervisor_answers():
    ended, twin, spouse = household()
    waiting = make.notice(twin)
    make.notice(spouse)

    end(ended, "estate")

    assert ledger(twin) == [("cancelled", "death_unclear", "email")]
    assert ledger(spouse) == [("prepared", "", "email")]
    assert stuck.listed(Desk("outsider")) == [waiting.pk]
    Desk("outsider").do("recipient.undo_death", twin.caregiver, reason="It was her mother.")
    Desk("supervisor").do("recipient.record_death", ended.caregiver, death="nobody", reason="Asked")
    assert not fresh(twin).death


def test_taking_a_death_back_releases_the_twin_that_it_held():
    ended, twin, _spouse = household()
    end(ended, "estate")
    assert fresh(twin).death == "unclear"

    correct(ended, status="active")

    assert not fresh(twin).death
