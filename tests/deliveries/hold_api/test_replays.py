from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from deliveries.hold_api.models import Hold, Receipt
from deliveries.protocol.fingerprints import identity_from_json
from tests.support import holds, make, snapshot
from tests.support.holds import BODY, said

CONFLICT = 409, "identity-conflict"


def test_a_replay_after_a_year_gets_the_first_answer_and_writes_nothing(creator, binder):
    first = creator.create("k")

    with time_machine.travel(timezone.now() + timedelta(days=366)):
        assert said(binder.bind(first.json()["id"])) == (409, "hold-expired")
        before = snapshot.business()
        again = creator.create("k")

    assert (again.status_code, again.content) == (201, first.content)
    assert (first.get("Idempotent-Replayed"), again["Idempotent-Replayed"]) == (None, "true")
    assert snapshot.business() == before


def test_the_same_command_spelt_another_way_is_a_replay(creator):
    first = creator.create("k")
    spelt = {"ttl_seconds": 900, "notes": None, **BODY, "amount": "01040.5"}

    assert creator.post("holds", spelt, key='"k"').content == first.content


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (BODY | {"amount": "1040.51"}, {}),
        (BODY | {"notes": ""}, {}),
        (BODY | {"payee": "Payee One "}, {}),
        (BODY | {"ttl_seconds": 901}, {}),
        (BODY | {"colour": "red"}, {}),
        (BODY, {"version": "2.1"}),
        (BODY, {"intent": "fence-1"}),
    ],
)
def test_a_changed_body_header_or_protocol_is_a_conflict_with_no_receipt(creator, body, options):
    hold = creator.hold(key="k")
    before = snapshot.business()

    response = creator.post("holds", body, key="k", **options)

    assert said(response) == CONFLICT
    assert hold not in response.text
    assert snapshot.business() == before


def test_a_changed_operation_hold_or_intent_is_a_conflict(creator, binder):
    hold, other = creator.hold(), creator.hold(reference="R-2")
    first = binder.bind(hold, key="k")

    assert said(binder.bind(hold, "fence-2", key="k")) == CONFLICT
    assert said(binder.bind(other, key="k")) == CONFLICT
    assert said(binder.settle(hold, key="k")) == CONFLICT
    assert binder.bind(hold, key="k").content == first.content


def test_a_key_belongs_to_its_client(creator):
    assert creator.hold(key="k") != holds.creator("second").hold(key="k", reference="R-2")


def test_a_final_refusal_is_kept_so_that_a_late_copy_never_takes_effect(creator):
    hold = creator.hold()
    assert said(creator.create("late")) == (409, "reference-taken")
    creator.release(hold)

    assert said(creator.create("late")) == (409, "reference-taken")
    assert said(creator.create("new")) == (201, "live")


def test_a_request_that_was_not_understood_leaves_its_key_unspent(creator):
    assert said(creator.create("k", amount="ten")) == (422, "invalid")
    assert said(creator.post("holds", BODY, key="k", version="3")) == (400, "unsupported-version")
    assert said(creator.create("k")) == (201, "live")


def test_a_post_with_no_protocol_header_never_executes_or_shows_a_new_receipt(creator):
    assert said(creator.post("holds", BODY, key="k", version=None)) == (400, "unsupported-version")
    assert not Hold.objects.exists()
    creator.hold(key="k")
    assert said(creator.post("holds", BODY, key="k", version=None)) == (400, "unsupported-version")


def test_a_pause_answers_replays_and_evidence_and_refuses_new_work(creator, binder):
    hold = creator.hold(key="k")
    assert creator.get("gate").json()["paused"] is False
    make.pause()
    before = snapshot.business()

    new = [creator.create(), creator.release(hold), binder.bind(hold), binder.settle(hold)]

    assert {(*said(each), each["Retry-After"]) for each in new} == {(503, "paused", "60")}
    assert said(creator.create("k")) == (201, "live")
    assert said(binder.evidence(hold)) == (200, "live")
    assert creator.get("gate").json()["paused"] is True
    assert snapshot.business() == before


def test_the_kept_fingerprint_is_the_published_one(creator):
    creator.hold()
    command = {"operation": "hold.create", "organization": "partner", "client": "creator"}

    assert (
        Receipt.objects.get().fingerprint
        == identity_from_json(command | {"body": BODY}).fingerprint()
    )
