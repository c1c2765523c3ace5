"""A withdrawal of consent or a safety hold follows the address."""

import pytest

from deliveries.recipients.models import AddressBlock, Recipient
from tests.support import make, races
from tests.support.desk import Desk, action_url, text
from tests.support.recipients import SHARED, emailed, fresh, ledger, run_migration, twins

pytestmark = pytest.mark.usefixtures("agency")

CONTACT = {"channel": "email", "language": "en", "postal_address": "9 Other Road"}


def do(code, agreement, by="supervisor", **answers):
    return Desk(by).do(f"recipient.{code}", agreement.caregiver, reason="They asked.", **answers)


def test_a_withdrawal_reaches_a_twin_out_of_sight_and_its_waiting_notice_goes_by_letter():
    here, there = twins(office="CEDAR")
    stranger = make.agreement()
    make.notice(there)

    page = do("withdraw_consent", here, by="caseworker")

    assert ledger(there) == [("cancelled", "consent", "email"), ("prepared", "", "letter")]
    assert (fresh(there).consent, fresh(stranger).consent) == (False, True)
    assert there.caregiver.name not in page
    assert "Other records" not in page
    history = Desk("outsider").read(there.caregiver)
    assert "Updated to match what was recorded about this address" in history
    assert "They asked." not in history


def test_unticking_consent_is_a_withdrawal_for_the_address_that_they_had():
    first, second = twins()

    do("change", first, **CONTACT | {"channel": "letter", "address": ""})

    assert not fresh(second).consent


def test_someone_who_never_consented_on_one_record_can_withdraw_there_for_the_other():
    first, second = twins(consent="no")
    assert fresh(first).consent
    link = action_url("recipient.withdraw_consent", second.caregiver)
    assert link in Desk("caseworker").get(second.caregiver).text

    do("withdraw_consent", second)

    assert not fresh(first).consent


@pytest.mark.parametrize("code", ["withdraw_consent", "place_hold"])
def test_it_follows_the_address_during_a_pause(code):
    first, second = twins()
    make.notice(second)
    make.pause()

    do(code, first)

    assert [state for state, *_ in ledger(second)] == ["cancelled"]


def test_records_that_get_the_address_later_inherit_a_withdrawal_until_consent_is_given_again():
    first, moving = make.agreement(address=SHARED), make.agreement()
    do("withdraw_consent", first)

    imported = make.agreement(address=SHARED.upper())
    page = do("change", moving, address=SHARED, consent="on", **CONTACT)

    assert (fresh(imported).consent, fresh(moving).consent) == (False, False)
    assert "Consent for this address was withdrawn" in page
    do("give_consent", first)
    assert (fresh(first).consent, fresh(imported).consent) == (True, False)
    assert make.agreement(address=SHARED).caregiver.consent


def test_a_file_that_still_says_yes_adds_an_agreement_without_restoring_consent():
    same = {"address": SHARED, "payee_id": "ONE", "recipient": "Twin", "postal_address": "2 Road"}
    do("withdraw_consent", make.agreement(**same))

    assert not make.agreement(**same).caregiver.consent


def test_a_new_caregiver_at_a_held_address_is_not_told():
    do("place_hold", make.agreement(address=SHARED))
    agreement = make.agreement()
    new = {"name": "New Name", "payee_id": "NEW-1", "address": SHARED, "consent": "on"}

    Desk("supervisor").do(
        "agreement.change_caregiver", agreement, first_month=f"{make.today():%Y-%m}", **new
    )

    assert ("cancelled", "safety_hold", "email") in ledger(agreement)


@pytest.mark.parametrize(
    ("held", "other", "is_twin"),
    [
        ("12 Elm St., Alder", "12 ELM ST\nAlder", True),
        ("P.O. Box 7", "PO Box #7", True),
        ("Apt 1, 23 Elm St", "Apt 12, 3 Elm St", False),
        ("Unknown", "Unknown", False),
        ("", "", False),
    ],
)
def test_a_hold_follows_a_postal_address_however_it_is_punctuated(held, other, is_twin):
    first, second = (make.agreement(postal_address=each) for each in (held, other))

    do("place_hold", first)

    assert fresh(second).safety_hold == is_twin
    assert make.agreement(postal_address=other).caregiver.safety_hold == is_twin


def test_a_hold_is_cleared_where_it_was_placed_and_that_releases_the_twins():
    first, second = twins()
    do("place_hold", first)

    refusal = Desk("supervisor").get(action_url("recipient.clear_hold", second.caregiver))
    assert "Clear it there" in text(refusal)
    do("clear_hold", first)

    assert (fresh(first).safety_hold, fresh(second).safety_hold) == (False, False)


def test_an_address_stays_held_until_every_hold_on_it_is_cleared():
    first, second = twins()
    do("place_hold", first)
    do("place_hold", second)

    assert "They stay on hold" in do("clear_hold", first)
    assert (fresh(first).safety_hold, fresh(second).safety_hold) == (True, True)
    do("clear_hold", second)
    assert not Recipient.objects.filter(safety_hold=True).exists()


def test_a_held_person_who_moves_is_held_at_both_addresses():
    held, at_the_new = make.agreement(address=SHARED), make.agreement(address="new@example.org")
    do("place_hold", held)

    do("change", held, address="new@example.org", consent="on", **CONTACT)

    assert fresh(at_the_new).safety_hold
    assert make.agreement(address=SHARED).caregiver.safety_hold


@pytest.mark.parametrize(
    ("code", "obstacle"), [("withdraw_consent", "consent"), ("place_hold", "safety_hold")]
)
def test_a_record_that_missed_the_block_is_stopped_by_the_sender(code, obstacle):
    first, second = twins()
    do(code, first)
    with make.past_the_guards():  # As an import that was running at the time leaves it.
        Recipient.objects.filter(pk=second.caregiver_id).update(consent=True, safety_hold=False)
    make.notice(second)
    make.live()

    assert emailed() == []
    assert ledger(second) == [("cancelled", obstacle, "email")]


def test_the_page_shows_only_the_twins_that_the_reader_may_see():
    first, second = twins()
    hidden = make.agreement(address=SHARED)
    make.restrict(hidden, to=["regional"])

    page = Desk("supervisor").read(first.caregiver)

    assert f"{second.caregiver} {second.case.reference}" in page
    assert hidden.caregiver.name not in page
    make.restrict(second, to=["regional"])
    assert "same address" not in Desk("supervisor").read(first.caregiver)


def test_an_upgrade_applies_what_was_recorded_before_blocks_existed():
    names = ("withdrawn", "regiven", "held", "moved")
    firsts = {name: make.agreement(address=f"{name}@example.org") for name in names}
    for name in ("withdrawn", "regiven", "moved"):
        do("withdraw_consent", firsts[name])
    do("give_consent", firsts["regiven"])
    do("change", firsts["moved"], address="elsewhere@example.org", **CONTACT)
    do("place_hold", firsts["held"])
    with make.past_the_guards():
        AddressBlock.objects.all().delete()
    seconds = [make.agreement(address=f"{name}@example.org") for name in (*names, "elsewhere")]

    run_migration("deliveries", "block_known_addresses")

    routes = [fresh(each).route for each in seconds]
    assert [route.obstacle or route.channel for route in routes] == [
        *("letter", "email", "safety_hold", "letter", "email")
    ]


@pytest.mark.parametrize("code", ["recipient.place_hold", "recipient.withdraw_consent"])
def test_two_twins_can_be_stopped_at_the_same_moment(code):
    first, second = (each.caregiver for each in twins())
    forms = [Desk("supervisor").open(code, each) for each in (first, second)]

    with races.holding(first):
        one = races.in_background(lambda: forms[0].send(reason="She asked."))
        races.wait_for_waiters(1)
        other = races.in_background(lambda: forms[1].send(reason="She asked."))
        races.wait_for_waiters(2)

    # The second form is stale, since the first has already changed its record.
    assert (one.result().status_code, other.result().status_code) == (302, 409)
