from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from deliveries.ledger.models import Delivery
from tests.support import cast, make, snapshot
from tests.support.answers import DONE, PAUSED, STALE, answer
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.races import at_once
from workbench.authority import capabilities
from workbench.authority.models import Capability, Case
from workbench.journal.models import Entry

NOTE = "Seen at home on Tuesday"


@pytest.fixture
def review(agency):
    return make.submitted()


@pytest.fixture
def form(review):
    return Desk("supervisor").open("review.approve", review)


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def test_the_first_use_redirects_to_a_banner_that_names_the_record(review, form):
    response = form.send(note=NOTE)
    assert response.url == review.get_absolute_url()
    assert f"{review} is approved." in form.desk.read(response.url)
    assert str(review.agreement) in str(review)


def test_the_token_itself_is_stored_nowhere(form):
    assert form.token not in str(list(Capability.objects.values()))


def test_the_same_answers_again_get_the_first_result_and_write_nothing(form):
    first = form.send(note=NOTE)
    before = snapshot.contents()
    assert form.send(note=NOTE).url == first.url
    assert snapshot.contents() == before


def test_a_replay_is_answered_during_a_pause_and_long_after_expiry(form):
    first = form.send(note=NOTE)
    make.pause()
    with later(days=30):
        capabilities.forget_expired(timezone.now())
        form.desk = Desk("supervisor")
        assert form.send(note=NOTE).url == first.url


def test_a_replay_checks_access_first(review, form):
    form.desk.read(form.send(note=NOTE).url)
    make.restrict(review.agreement, to=["supervisor2"])
    response = form.send(note=NOTE)
    assert answer(response) == (404, "not-found")
    assert str(review.agreement) not in response.text


def test_other_answers_with_a_spent_token_are_a_conflict(form):
    form.send(note=NOTE)
    before = snapshot.business(journal=False)
    assert answer(form.send(note="On second thoughts")) == (409, "already-used")
    assert snapshot.business(journal=False) == before


def test_invalid_input_is_kept_and_the_capability_stays_good(review):
    form = Desk("supervisor").open("review.return", review)
    before = snapshot.business()
    response = form.send(reason="")
    assert answer(response) == (422, "invalid")
    assert "Say what needs to change." in text(response)
    too_long = form.send(reason=NOTE + "!" * 100_000)
    assert answer(too_long) == (422, "invalid")
    assert NOTE in too_long.text
    assert token_in(too_long) == form.token
    assert snapshot.business() == before
    assert answer(form.send(reason=NOTE)) == DONE


@pytest.mark.parametrize(("minutes", "expected"), [(55, DONE), (61, STALE)])
def test_a_form_is_good_for_an_hour(form, minutes, expected):
    with later(minutes=minutes):
        assert answer(form.send(note=NOTE)) == expected


def new_policy(review, form):
    make.change_policy(("due_soon_days = 30", "due_soon_days = 31"))
    return "A new policy was published"


def pause_and_resume(review, form):
    make.resume(make.pause())
    return "paused or resumed"


def new_owner(review, form):
    with make.past_the_guards():
        Case.objects.filter(pk=review.agreement_id).update(owner=cast.person("caseworker2"))
    return "This changed after you opened the form"


def new_address(review, form):
    details = {"channel": "email", "address": "moved@example.org", "language": "en"}
    Desk("supervisor2").do("recipient.change", review.agreement.caregiver, **details)
    return "Supervisor2"


def new_findings(review, form):
    Desk("supervisor2").do("review.return", review, reason="Look again")
    make.submitted(review.agreement, note="Looked again")
    return "Findings submitted"


def new_session(review, form):
    form.desk = Desk("supervisor")
    return "You signed in again"


@pytest.mark.parametrize(
    "move", [new_policy, pause_and_resume, new_owner, new_address, new_findings, new_session]
)
def test_a_moved_pin_says_what_changed_keeps_the_input_and_gives_a_fresh_capability(
    review, form, move
):
    told = move(review, form)
    before = snapshot.business(journal=False)
    response = form.send(note=NOTE)
    assert answer(response) == STALE
    assert told in text(response)
    assert NOTE in text(response)
    assert snapshot.business(journal=False) == before
    assert answer(form.send(note=NOTE)) == STALE
    form.token = token_in(response)
    assert answer(form.send(note=NOTE)) == DONE


def test_an_expired_form_keeps_its_input_and_gets_a_fresh_capability(form):
    with later(hours=2):
        response = form.send(note=NOTE)
        assert "more than an hour" in text(response)
        assert NOTE in text(response)
        form.token = token_in(response)
        assert answer(form.send(note=NOTE)) == DONE


def test_a_stale_form_gets_no_capability_for_what_is_no_longer_allowed(review, form):
    Desk("supervisor2").do("review.return", review, reason="Look again")
    response = form.send(note=NOTE)
    assert answer(response) == STALE
    assert NOTE in text(response)
    assert token_in(response) is None


@pytest.mark.parametrize("whose", ["nobody's", "none", "a colleague's", "another record's"])
def test_a_token_that_is_not_this_forms_is_refused_without_a_word_of_the_record(
    review, form, whose
):
    form.token = {
        "nobody's": lambda: "made-up",
        "none": lambda: "",
        "a colleague's": lambda: Desk("supervisor2").open("review.approve", review).token,
        "another record's": lambda: form.desk.open("review.approve", make.submitted()).token,
    }[whose]()
    before = snapshot.business(journal=False)
    response = form.send(note=NOTE)
    assert answer(response) == (403, "no-capability")
    assert str(review.agreement) not in response.text
    assert NOTE in text(response)
    assert snapshot.business(journal=False) == before


def test_a_token_for_one_action_does_not_take_another(review, form):
    form.url = action_url("review.return", review)
    assert answer(form.send(reason=NOTE)) == (403, "no-capability")


def test_a_pause_answers_503_and_keeps_the_input(form):
    make.pause()
    before = snapshot.business()
    response = form.send(note=NOTE)
    assert answer(response) == PAUSED
    assert int(response["Retry-After"]) > 0
    assert NOTE in text(response)
    assert snapshot.business() == before


def test_a_capability_does_not_stand_in_for_the_csrf_token(review):
    desk = Desk("supervisor")
    desk.client = Client(enforce_csrf_checks=True)
    desk.client.force_login(desk.person)
    form = desk.open("review.approve", review)
    assert form.send(note=NOTE).status_code == 403
    csrf = desk.client.cookies["csrftoken"].value
    assert answer(form.send(note=NOTE, csrfmiddlewaretoken=csrf)) == DONE


def test_twenty_presses_at_once_act_once_and_all_get_the_result(review, form):
    def press(client):
        return client.post(form.url, {"capability": form.token, "note": NOTE})

    tabs = [Client() for _ in range(20)]
    for tab in tabs:
        tab.cookies.update(form.desk.client.cookies)
    responses = at_once(*(partial(press, tab) for tab in tabs))
    assert {response.get("Location") for response in responses} == {review.get_absolute_url()}
    assert Entry.objects.filter(action="review.approve").count() == 1
    assert Delivery.objects.filter(recipient=review.agreement.caregiver).count() == 1


def test_lists_mint_nothing(review):
    before = Capability.objects.count()
    assert str(review.agreement) in Desk("supervisor").read("/reviews/")
    assert Capability.objects.count() == before


def test_a_refusal_is_journalled_with_what_was_tried_and_by_whom(review, form):
    Desk("supervisor2").do("review.return", review, reason="Look again")
    form.send(note=NOTE)
    entry = Entry.objects.get(action="refused")
    assert (entry.actor, entry.subject_id) == (form.desk.person, review.pk)
    assert entry.facts["after"] == {"attempted": "review.approve", "refusal": "stale"}


def test_refusals_cannot_flood_the_journal(form):
    form.token = "made-up"
    assert {form.send().status_code for _ in range(33)} == {403}
    assert Entry.objects.filter(action="refused").count() == 30
    with later(minutes=61):
        form.send()
    assert Entry.objects.filter(action="refused").count() == 31
