from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from deliveries.hold_api.models import Hold, Receipt
from deliveries.hold_api.tasks import expire_holds
from tests.support.desk import Desk
from tests.support.holds import said
from tests.support.races import at_once, holding, in_background, wait_for_waiters


def patiently(send):
    """As a client should: on a loaded machine, the first may outlast the wait."""
    while said(response := send()) == (409, "in-progress"):
        pass
    return response


def in_order(*works):
    """Each queues for the hold's lock behind the one before."""
    futures = []
    with holding(Hold.objects.get()):
        for work in works:
            futures.append(in_background(work))
            wait_for_waiters(len(futures))
    return [future.result() for future in futures]


def test_twenty_requests_on_one_key_make_one_hold(creator):
    responses = at_once(*[partial(patiently, partial(creator.create, "k"))] * 20)

    assert {(each.status_code, each.content) for each in responses} == {(201, responses[0].content)}
    assert Counter(each.get("Idempotent-Replayed") for each in responses) == {None: 1, "true": 19}
    assert Hold.objects.count() == Receipt.objects.count() == 1


def test_of_two_bodies_racing_on_one_key_one_wins_and_the_other_conflicts(creator):
    references = ["R-1", "R-2"] * 4

    responses = at_once(
        *(partial(patiently, partial(creator.create, "k", reference=each)) for each in references)
    )

    winner = Hold.objects.get().reference
    assert [said(each) for each in responses] == [
        (201, "live") if each == winner else (409, "identity-conflict") for each in references
    ]


def test_of_many_keys_racing_for_an_expired_reference_one_gets_it(creator):
    creator.hold()
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        responses = at_once(*[creator.create] * 8)

    assert Counter(map(said, responses)) == {(201, "live"): 1, (409, "reference-taken"): 7}
    assert sorted(Hold.objects.values_list("state", flat=True)) == ["expired", "live"]


def test_a_copy_is_told_that_the_first_is_still_running(creator, binder):
    bind = partial(binder.bind, creator.hold(), key="k")
    with holding(Hold.objects.get()):
        first = in_background(bind)
        wait_for_waiters(1)

        assert said(bind()) == (409, "in-progress")

    assert first.result().content == bind().content


@pytest.mark.parametrize(
    ("order", "answers"),
    [
        (("bind", "settle"), [(200, "bound"), (200, "committed")]),
        (("settle", "bind"), [(200, "noncommit"), (409, "intent-settled")]),
        (("bind", "release"), [(200, "bound"), (409, "already-bound")]),
        (("release", "bind"), [(200, "released"), (409, "hold-released")]),
    ],
)
def test_bind_against_settle_and_release_has_one_winner(creator, binder, order, answers):
    hold = creator.hold()
    works = {"bind": binder.bind, "settle": binder.settle, "release": creator.release}

    responses = in_order(*(partial(works[name], hold) for name in order))

    assert [said(each) for each in responses] == answers


def test_expiry_that_comes_first_stops_a_bind(creator, binder):
    hold = creator.hold()
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        _, bind = in_order(partial(expire_holds, 0), partial(binder.bind, hold))

    assert said(bind) == (409, "hold-expired")
    assert Hold.objects.get().state == "expired"


def test_expiry_leaves_alone_a_hold_that_was_bound_while_it_waited(creator, binder):
    hold = creator.hold()
    with holding(Hold.objects.get()):
        bind = in_background(partial(binder.bind, hold))
        wait_for_waiters(1)
        # The expiry picks the hold by a clock that runs ahead of the bind's.
        with time_machine.travel(timezone.now() + timedelta(hours=1)):
            expiry = in_background(partial(expire_holds, 0))
            wait_for_waiters(2)

    expiry.result()
    assert said(bind.result()) == (200, "bound")
    assert Hold.objects.get().state == "bound"


def test_a_hold_that_runs_out_while_a_bind_waits_is_not_bound(creator, binder):
    hold = creator.hold()
    with time_machine.travel(timezone.now()) as clock:
        with holding(Hold.objects.get()):
            bind = in_background(partial(binder.bind, hold))
            wait_for_waiters(1)
            clock.shift(timedelta(hours=1))

        assert said(bind.result()) == (409, "hold-expired")


def test_a_revocation_waits_for_a_running_command_and_stops_a_replay_queued_behind_it(
    creator, binder
):
    hold = creator.hold(key="k")
    form = Desk("admin").open("organization.revoke", creator.client.organization)

    bind, revocation, replay = in_order(
        partial(binder.bind, hold), partial(form.send, reason="Ended"), partial(creator.create, "k")
    )

    assert (said(bind), revocation.status_code) == ((200, "bound"), 302)
    assert said(replay) == (401, "unauthenticated")


def test_of_many_spellings_racing_for_one_reference_one_gets_it_as_it_was_sent(creator):
    spellings = ["R-7", "R\u200b-7", "R\u20117", " R-7", "\uff32-7"]
    responses = at_once(*(partial(creator.create, reference=each) for each in spellings))

    answers = [said(response) for response in responses]
    assert Counter(answers) == {(201, "live"): 1, (409, "reference-taken"): 4}
    assert Hold.objects.get().reference == spellings[answers.index((201, "live"))]
