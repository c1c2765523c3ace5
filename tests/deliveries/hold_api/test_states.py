from datetime import timedelta

import pytest
import time_machine
from django.db import DatabaseError
from django.utils import timezone

from deliveries.hold_api.models import Hold, Tombstone
from deliveries.hold_api.tasks import expire_holds
from tests.support import holds, make, snapshot
from tests.support.holds import BODY, said
from workbench.authority.actors import SYSTEM
from workbench.authority.transaction import authority
from workbench.journal.models import Entry


def later():
    return time_machine.travel(timezone.now() + timedelta(hours=1))


def test_bind_evidence_and_settle_all_give_the_same_record(creator, binder):
    hold = creator.hold(notes="Zoë's <b>")

    bound = binder.bind(hold).json()

    assert bound.items() >= {**BODY, "notes": "Zoë's <b>", "bind_intent": "fence-1"}.items()
    with later():
        assert binder.evidence(hold).json() == bound
        assert binder.settle(hold).json()["evidence"] == bound
        assert binder.bind(hold).json() == bound
        assert said(creator.create()) == (409, "reference-taken")
    assert not Tombstone.objects.exists()


def test_a_bound_hold_is_not_committed_for_any_other_intent(creator, binder):
    binder.bind(hold := creator.hold())

    assert said(binder.bind(hold, "fence-2")) == (409, "already-bound")
    assert said(binder.settle(hold, "fence-2")) == (200, "noncommit")


def test_a_tombstone_stops_its_own_intent_and_no_other(creator, binder):
    hold = creator.hold()

    assert said(binder.settle(hold)) == said(binder.settle(hold)) == (200, "noncommit")
    assert said(binder.bind(hold)) == (409, "intent-settled")
    assert said(binder.bind(hold, "fence-2")) == (200, "bound")
    assert said(binder.settle(hold)) == (200, "noncommit")


def test_a_reference_is_taken_only_within_its_organization(creator):
    creator.hold()

    assert said(holds.creator("second").create()) == (409, "reference-taken")
    assert said(holds.creator("other", organization="other").create()) == (201, "live")


def test_a_new_hold_stores_the_expiry_of_the_old_one_and_a_slow_clock_cannot_undo_it(
    creator, binder
):
    old = creator.hold()
    with later():
        creator.hold()

    assert said(binder.bind(old)) == (409, "hold-expired")
    assert said(creator.release(old)) == (200, "expired")


def test_the_worker_stores_expiry_and_reading_the_evidence_does_not(creator, binder):
    brief, long = creator.hold(), creator.hold(reference="R-2", ttl_seconds=7200)
    with later():
        before = snapshot.business()
        binder.evidence(brief)
        assert snapshot.business() == before

        expire_holds(0)

    assert [said(binder.evidence(each))[1] for each in (brief, long)] == ["expired", "live"]


def test_the_worker_expires_nothing_during_a_pause(creator):
    creator.hold()
    make.pause()
    with later():
        expire_holds(0)

    assert Hold.objects.get().state == "live"


def test_every_command_is_journalled_as_its_client_without_payee_or_amount(creator, binder):
    last = Entry.objects.latest("pk").pk
    hold = creator.hold()
    binder.settle(hold, "lost")
    binder.bind(hold)
    creator.release(hold)

    entries = Entry.objects.filter(pk__gt=last).order_by("pk")
    assert [(each.action, each.facts["name"]) for each in entries] == [
        ("hold.create", "creator"),
        ("hold.settle", "binder"),
        ("hold.bind", "binder"),
        ("hold.answer", "creator"),
    ]
    assert {(e.actor, e.facts["actor"], e.facts["via"]) for e in entries} == {
        (None, "service", "api")
    }
    assert not [each for each in entries if "Payee" in each.detail or "1040.50" in each.detail]


def test_the_database_refuses_to_unbind_a_hold(creator, binder):
    binder.bind(creator.hold())

    with (
        pytest.raises(DatabaseError, match="Cannot update"),
        authority("hold.expire", actor=SYSTEM),
    ):
        Hold.objects.update(state="released", bind_intent="")
