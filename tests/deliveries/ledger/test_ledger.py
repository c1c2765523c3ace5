"""The ledger's own rules, and the database behind them."""

from contextlib import suppress
from itertools import product

import pytest
from django.db import DatabaseError, IntegrityError
from django.db.models.functions import Now

from deliveries import kinds
from deliveries.attention.store import OlderClaim, add_older_claims, conclude
from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger import queries, store
from deliveries.ledger.models import MUTABLE_FIELDS, Channel, Delivery, LateReply
from deliveries.letters.actions import print_letters, settle_letters
from deliveries.sending import pacing, transactions
from deliveries.transports.contract import ProviderQueue, SendResult
from tests.support import make
from tests.support.compiled import plain_querysets
from tests.support.races import holding
from tests.support.sending import notices, proof_of, published, states
from workbench.authority.actors import HOST
from workbench.authority.proofs import Uncovered
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")

EMAIL = ProviderQueue("email")
SENT = SendResult(DeliveryState.DELIVERED, "250 Queued")
WAY_TO = {
    "prepared": [],
    "cancelled": ["cancelled"],
    "sending": ["sending"],
    **{state: ["sending", state] for state in ("delivered", "refused", "unknown")},
    "audited": ["sending", "delivered", "audited"],
}


def force(row, state, **more):
    columns = {"reply": "250", "lease_ends_at": Now(), "obstacle": "moot" * (state == "cancelled")}
    with make.past_the_guards():
        Delivery.objects.filter(pk=row.pk).update(state=state, **columns | more)


def by(code, write, *rows, **options):
    with authority("install", actor=HOST) as current:
        fresh = Delivery.objects.filter(pk__in=[row.pk for row in rows]).order_by("pk")
        return write([proof_of(current, code, row) for row in fresh], **options)


def claim(queue=EMAIL, limit=16):
    return transactions.claim(queue, limit, worker=1).rows


def older_claim(row):
    claimed = OlderClaim(row.recipient, row.business_day, row.kind, row.case)
    with authority("install", actor=HOST) as current:
        return add_older_claims([claimed] * 2, proof=proof_of(current, "import.claims"))


def test_the_database_allows_the_ledgers_moves_and_no_other():
    pairs = list(product(WAY_TO, DeliveryState.values))
    allowed = set()
    for row, (old, new) in zip(notices(len(pairs)), pairs, strict=True):
        for state in WAY_TO[old]:
            force(row, state)
        with suppress(DatabaseError):
            force(row, new)
            allowed.add((old, new))
    assert allowed == {
        ("prepared", "sending"),
        ("prepared", "cancelled"),
        ("sending", "delivered"),
        ("sending", "refused"),
        ("sending", "unknown"),
        ("delivered", "audited"),
    }


def test_the_database_refuses_a_change_to_any_pin():
    (row,), (other,) = notices(1), notices(1)
    others = {
        "CharField": "other",
        "TextField": "other",
        "DateField": make.day(1),
        "DateTimeField": Now(),
        "UUIDField": "0" * 32,
    }
    for field in Delivery._meta.concrete_fields:
        if field.name not in MUTABLE_FIELDS:
            value = others.get(field.get_internal_type(), other.pk + 1000)
            with pytest.raises(DatabaseError, match="Cannot update"):
                force(row, "sending", **{field.attname: value})
    force(row, "sending")


def test_a_claim_takes_no_more_than_asked_and_skips_a_recipient_who_is_being_changed():
    (changing,), free = notices(1), notices(3)
    make.live()
    with holding(changing.recipient):
        assert claim(limit=2) == free[:2]
    assert claim() == [changing, free[2]]


def test_a_batch_costs_the_same_queries_whatever_its_size(django_assert_max_num_queries):
    notices(100)
    make.live()
    results = [(row, SENT) for row in claim(limit=50)]
    with django_assert_max_num_queries(16):
        assert len(transactions.claim(EMAIL, 50, worker=1, results=results).rows) == 50


def test_the_compiled_statements_claim_the_same_rows_as_their_querysets():
    (claimed_before,), rows = notices(1), notices(4)
    older_claim(claimed_before)
    make.live()
    assert claim(limit=3) == rows[:2]
    notices(1, claimed_before.case.agreement)
    with plain_querysets():
        assert claim() == rows[2:]
        notices(1, claimed_before.case.agreement)
    assert states(obstacle="older_claim") == {"cancelled": 3}


def test_storing_an_outcome_twice_changes_nothing():
    notices(1)
    make.live()
    (row,) = claim()
    transactions.finish(EMAIL, [(row, SENT)])
    entries = Entry.objects.count()
    transactions.finish(EMAIL, [(row, SENT)])
    assert (states(), Entry.objects.count()) == ({"delivered": 1}, entries)
    assert not LateReply.objects.exists()


def test_rows_of_a_claim_that_its_sender_never_heard_of_are_refused():
    notices(3)
    make.live()
    calling, lost = claim(limit=2)
    transactions.claim(EMAIL, 1, worker=2)
    transactions.refuse_uncalled(EMAIL, worker=1, keep={calling.pk})
    assert list(Delivery.objects.exclude(state="sending")) == [lost]
    assert states() == {"sending": 2, "refused": 1}


def test_one_chat_gets_one_message_at_a_time_while_others_go_on():
    group = notices(2, channel="telegram", address="-42")
    person = notices(1, channel="telegram", address="7")
    make.live("telegram")
    queue = ProviderQueue("telegram", per_second=100_000)
    assert claim(queue) == [group[0], *person]
    assert not pacing.claimable(queue).exists()


def test_a_reissue_keeps_its_words_is_rechecked_and_happens_once(monkeypatch):
    (row,) = notices(1, about="review:1")
    make.live()
    transactions.finish(
        EMAIL, [(claim()[0], SendResult(DeliveryState.REFUSED, "550", is_recipient_failure=True))]
    )
    (again,) = by("review.approve", store.reissue_each, row)
    assert (again.subject, again.body, again.about) == (row.subject, row.body, row.about)
    assert again.message_id != row.message_id
    with pytest.raises(IntegrityError):
        by("review.approve", store.reissue_each, row)
    moot = kinds.NoticeKind(
        (), lambda rows, access: {each.pk: Obstacle.MOOT for each in rows}, False
    )
    monkeypatch.setitem(kinds.KINDS, "test", moot)
    assert (claim(), states(pk=again.pk, obstacle="moot")) == ([], {"cancelled": 1})


def test_a_reissued_event_keeps_its_id(partner):
    (row,) = published()
    force(row, "cancelled")
    (again,) = by("review.approve", store.reissue_each, row)
    assert (again.message_id, again.address, again.body) == (row.message_id, "partner", row.body)


def test_an_unknown_row_is_reissued_only_after_a_finding_and_a_late_receipt_stops_the_copy():
    (row,) = notices(1)
    make.live()
    force(row, "sending", sender=1)
    transactions.expire_leases()
    with pytest.raises(ValueError, match="only after a finding"):
        by("review.approve", store.reissue_each, row)
    by("delivery.find", conclude, row, never_went=True)
    (second,) = by("review.approve", store.reissue_each, row)
    force(second, "cancelled")
    by("review.approve", store.reissue_each, second)
    transactions.finish(EMAIL, [(row, SENT)])
    assert LateReply.objects.get().reply == SENT.reply
    assert (claim(), states()) == ([], {"unknown": 1, "cancelled": 2})


def test_an_older_claim_is_sealed_and_blocks_its_day_until_found_not_to_have_gone():
    agreement = make.agreement()
    (before,) = notices(1, agreement)
    make.live()
    (sealed,) = older_claim(before)
    assert older_claim(before) == []
    (after,), other_kind = notices(1, agreement), notices(1, agreement, kind="other")
    assert claim() == other_kind
    assert states(obstacle="older_claim") == {"cancelled": 2}
    for state in DeliveryState.values:
        with pytest.raises(DatabaseError):
            force(sealed, state)
    by("delivery.find", conclude, sealed, never_went=True)
    assert by("review.approve", store.reissue_each, after) == claim()


def test_a_letter_is_delivered_on_a_persons_word_and_never_holds_up_a_pause():
    posted, spoiled = notices(2, consent="no")
    assert by("letter.print", print_letters, posted) == []
    make.live("letter")
    with pytest.raises(Uncovered):
        by("delivery.find", print_letters, posted)
    assert by("letter.print", print_letters, posted, spoiled) == [posted, spoiled]
    assert by("letter.print", print_letters, posted) == []
    transactions.expire_leases()
    assert (states(), queries.in_flight()) == ({"sending": 2}, 0)
    by("letter.settle", settle_letters, posted, posted=True, note="Posted at noon")
    by("letter.settle", settle_letters, spoiled, posted=False, note="The printer jammed")
    transactions.audit()
    assert states() == {"audited": 1, "refused": 1}


def test_every_channel_starts_in_rehearsal():
    modes = dict(Channel.objects.values_list("name", "is_live"))
    assert modes == dict.fromkeys(["email", "telegram", "letter", "webhook"], False)
