from functools import partial

import pytest

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Review
from tests.support import cast, make, snapshot
from tests.support.answers import DONE, STALE, answer
from tests.support.desk import Desk, text, token_in
from tests.support.races import failing_inserts, holding, in_background, wait_for_waiters
from workbench.authority import locks
from workbench.authority.models import OfficeGrant
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.people.queries import state_holders


@pytest.fixture
def review(agency):
    return make.submitted()


def revocation(by, of):
    held = OfficeGrant.objects.get(user__username=of)
    return partial(Desk(by).open("grant.revoke", held.user).send, grant=held.pk, reason="Moved")


def test_of_two_approvers_at_once_one_completes_and_the_other_sees_who(review):
    forms = {u: Desk(u).open("review.approve", review) for u in ("supervisor2", "regional")}
    with holding(review.agreement.case):
        sent = {u: in_background(partial(form.send, note="Fine")) for u, form in forms.items()}
        wait_for_waiters(2)
    responses = {username: future.result() for username, future in sent.items()}
    winner = Review.objects.get(pk=review.pk).completed_by
    assert answer(responses.pop(winner.username)) == DONE
    (lost,) = responses.values()
    assert answer(lost) == STALE
    assert winner.name in text(lost).partition("Nothing was done")[2][:400]
    assert Entry.objects.filter(action="review.approve").count() == 1
    assert Delivery.objects.filter(recipient=review.agreement.caregiver).count() == 1
    assert Review.objects.filter(kind="renewal", state="open").count() == 1


def test_a_grant_revoked_with_the_form_open_refuses_it_and_others_can_still_act(review):
    theirs, colleagues = (
        Desk(username).open("review.approve", review) for username in ("supervisor", "supervisor2")
    )
    assert answer(revocation("admin", "supervisor")()) == DONE
    response = theirs.send(note="Seen at home")
    assert answer(response) == (404, "not-found")
    assert "Seen at home" in text(response)
    assert str(review.agreement) not in response.text
    assert answer(colleagues.send()) == DONE


def test_someone_who_loses_the_role_but_can_still_read_is_told_what_they_lack(agency):
    form = Desk("dual").open("review.approve", make.submitted(make.agreement(office="CEDAR")))
    held = OfficeGrant.objects.get(user__username="dual", permission__codename="supervisor")
    Desk("admin").do("grant.revoke", held.user, grant=held.pk, reason="Moved")
    response = form.send()
    assert answer(response) == (403, "not-permitted")
    assert "This needs the supervisor role" in text(response)
    assert token_in(response) is None


@pytest.mark.parametrize(("restricted", "expected"), [(False, DONE), (True, (404, "not-found"))])
def test_an_action_that_waited_for_its_lock_is_judged_on_what_is_true_afterwards(
    review, restricted, expected
):
    form = Desk("supervisor").open("review.approve", review)
    with holding(review.agreement.case) as other:
        sent = in_background(form.send)
        wait_for_waiters(1)
        if restricted:
            other.execute("SET LOCAL workbench.action = 'test'")
            other.execute("UPDATE authority_case SET restricted = true")
    assert answer(sent.result()) == expected
    assert Review.objects.get(pk=review.pk).is_open == restricted


def test_two_administrators_who_revoke_each_other_leave_one(agency):
    sends = [revocation("admin", "admin2"), revocation("admin2", "admin")]
    with make.past_the_guards():  # Holds the gate, so that both pass their first check and wait.
        sent = [in_background(send) for send in sends]
        wait_for_waiters(2)
    assert sorted(future.result().status_code for future in sent) == [302, 404]
    assert state_holders(Role.ADMINISTRATOR).count() == 1


@pytest.mark.parametrize("model", [Review, Delivery, Entry])
def test_a_failure_between_the_writes_of_a_completion_leaves_none_of_them(agency, model):
    review = make.submitted(outcome="continued_with_changes", monthly_amount="650.00")
    form = Desk("supervisor").open("review.approve", review)
    form.desk.client.raise_request_exception = False
    before = snapshot.business()
    with failing_inserts(model._meta.db_table):
        assert form.send().status_code == 500
    assert snapshot.business() == before
    assert answer(form.send()) == DONE


def test_a_lock_that_is_held_too_long_gets_a_plain_message_and_the_form_stays_good(
    review, monkeypatch
):
    form = Desk("supervisor").open("review.approve", review)
    with monkeypatch.context() as patch, holding(review.agreement.case):
        patch.setattr(locks, "LOCK_TIMEOUT", "50ms")
        response = form.send(note="Seen at home")
    assert answer(response) == (503, "busy")
    assert "Try again in a moment" in text(response)
    assert "Seen at home" in text(response)
    assert answer(form.send(note="Seen at home")) == DONE
    assert Review.objects.get(pk=review.pk).completed_by == cast.person("supervisor")
