import pytest

from deliveries.contacts import store
from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from tests.support import cast, make, messages
from tests.support.desk import Desk, action_url, records_in, text, token_in
from workbench.authority.actors import Actor
from workbench.authority.proofs import Uncovered
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")

CONTACT = {"channel": "email", "address": "new@example.org", "consent": "on", "language": "en"}


def fresh(recipient):
    return Recipient.objects.get(pk=recipient.pk)


def ledger(recipient, **narrowing):
    rows = Delivery.objects.filter(recipient=recipient, **narrowing).order_by("pk")
    return list(rows.values_list("state", "obstacle", "address"))


def may(username, code, recipient):
    return bool(token_in(Desk(username).get(action_url(code, recipient))))


def test_each_change_adds_one_to_the_epoch_and_names_who_acted_apart_from_the_owner():
    recipient, desk = make.agreement().caregiver, Desk("supervisor")
    codes = (
        "withdraw_consent give_consent disable enable place_hold clear_hold mark_test unmark_test "
        "change"
    ).split()

    for epoch, code in enumerate(codes, start=2):
        desk.do(f"recipient.{code}", recipient, reason="They asked.", **CONTACT)

        entry = Entry.objects.latest("pk")
        assert (entry.action, fresh(recipient).epoch) == (f"recipient.{code}", epoch)
        assert (entry.facts["name"], entry.facts["owner"]) == ("Supervisor", "Caseworker")


def test_saving_the_same_details_changes_nothing_and_cancels_nothing():
    recipient = make.notice(make.agreement(address="new@example.org")).recipient

    page = Desk("caseworker").do(
        "recipient.change", recipient, postal_address=recipient.postal_address, **CONTACT
    )

    assert "Nothing was changed" in page
    assert (fresh(recipient).epoch, ledger(recipient)[0][0]) == (1, "prepared")


def test_a_change_of_address_reissues_what_it_cancels_unless_that_is_unticked():
    recipient, desk = (
        make.notice(make.agreement(address="old@example.org")).recipient,
        Desk("supervisor"),
    )
    assert 'id="id_reissue" checked' in desk.open("recipient.change", recipient).page.text

    first = desk.do("recipient.change", recipient, reissue="on", **CONTACT)
    second = desk.do("recipient.change", recipient, **CONTACT | {"address": "third@example.org"})

    assert "1 waiting notice will go to the new details." in first
    assert "1 waiting notice is canceled, and is in Needs attention." in second
    assert ledger(recipient) == [
        ("cancelled", "address", "old@example.org"),
        ("cancelled", "address", "new@example.org"),
    ]


@pytest.mark.parametrize(
    ("postal_address", "told", "successors"),
    [
        ("1 Road", "1 waiting notice will go to the new details.", [("prepared", "", "1 Road")]),
        ("", "Not sent again: there is no address that may be used.", []),
    ],
)
def test_withdrawn_consent_sends_what_waited_by_letter_if_it_can(postal_address, told, successors):
    recipient = make.notice(make.agreement(postal_address=postal_address)).recipient

    assert told in Desk("caseworker").do("recipient.withdraw_consent", recipient, reissue="on")

    assert ledger(recipient) == [("cancelled", "consent", recipient.address), *successors]


@pytest.mark.parametrize(
    ("code", "obstacle"),
    [("withdraw_consent", "consent"), ("disable", "disabled"), ("place_hold", "safety_hold")],
)
def test_during_a_pause_authority_is_taken_away_and_nothing_is_prepared(code, obstacle):
    recipient = make.notice().recipient
    make.pause()

    page = Desk("caseworker").do(f"recipient.{code}", recipient, reason="Asked", reissue="on")

    assert "1 waiting notice is canceled" in page
    assert ledger(recipient) == [("cancelled", obstacle, recipient.address)]


def test_a_proof_to_withdraw_consent_covers_nothing_else():
    recipient = make.agreement().caregiver

    with authority("recipient.withdraw_consent", actor=Actor.of(recipient.owner)) as current:
        proof = current.prove(recipient)
        assert store.change(recipient, {"consent": False}, proof=proof)
        for values in ({"consent": True}, {"address": "x@example.org"}, {"is_test": True}):
            with pytest.raises(Uncovered):
                store.change(recipient, values, proof=proof)


@pytest.mark.parametrize(
    ("channel", "good", "bad"),
    [
        (
            "email",
            ["o'test+a@example.org", "a@bücher.example"],
            [
                "",
                "a",
                "a@example.org, b@example.org",
                "a@example.org\nBcc: b@example.org",
                '"a b"@example.org',
                "=?utf-8?q?b?=@example.org",
                "é@example.org",
            ],
        ),
        (
            "telegram",
            ["123456789", "-1001234567890/42"],
            ["", "@name", "+15550100", "0", "12/", "12/0", "1/2/3", "١٢٣", "9" * 20],
        ),
    ],
)
def test_a_bad_address_is_refused_when_typed(channel, good, bad):
    recipient, desk = make.agreement().caregiver, Desk("caseworker")
    form = desk.open("recipient.change", recipient)

    for address in bad:
        response = form.send(**CONTACT | {"channel": channel, "address": address})
        assert response.status_code == 422, address
        assert list(response.context["offer"].form.errors) == ["address"]
    for address in good:
        desk.do("recipient.change", recipient, **CONTACT | {"channel": channel, "address": address})
        assert fresh(recipient).address == address


def test_a_letter_needs_a_postal_address():
    form = Desk("caseworker").open("recipient.change", make.agreement().caregiver)

    assert "needs a mailing address" in text(form.send(channel="letter", language="en"))
    assert form.send(channel="letter", language="en", postal_address="1 Road").status_code == 302


def test_a_new_owner_must_be_able_to_work_on_one_of_their_cases():
    form = Desk("supervisor").open("recipient.change_owner", make.agreement().caregiver)

    for username in ("cedar.worker", "finance", "dual"):
        assert form.send(owner=cast.person(username).pk).status_code == 422
    assert form.send(owner=cast.person("regional").pk).status_code == 302


def test_the_list_is_searched_and_shows_how_each_is_really_reached():
    emailed = make.agreement(recipient="Zoë Sample").caregiver
    posted = make.agreement(consent="no", recipient="").caregiver
    lost = make.agreement(consent="no", postal_address="").caregiver
    make.agreement(office="CEDAR")
    desk = Desk("caseworker")

    assert records_in(desk.get("/recipients/")) == [posted.pk, lost.pk, emailed.pk]
    assert records_in(desk.get("/recipients/?q=zoe")) == [emailed.pk]
    assert records_in(desk.get("/recipients/?reached_by=letter")) == [posted.pk]
    assert records_in(desk.get("/recipients/?tab=unreachable")) == [lost.pk]
    assert "Unnamed caregiver" in desk.read("/recipients/")
    assert "Zoë Sample,Email" in b"".join(desk.get("/recipients/?export=csv")).decode()


def test_staff_of_one_office_learn_nothing_of_a_shared_recipients_other_case():
    here, there = messages.siblings("ALDER", "CEDAR")
    make.notice(here)
    make.notice(there)
    messages.after(
        messages.after(
            messages.written(there, by="cedar.worker", subject="Private", body="Private words"),
            "message.approve",
            by="outsider",
        ),
        "message.activate",
        by="outsider",
        starts_on=make.today(),
    )
    desk = Desk("supervisor")

    pages = desk.do("recipient.change", here.caregiver, reissue="on", **CONTACT)
    pages += text(desk.open("recipient.change_owner", here.caregiver).page)
    pages += desk.read("/recipients/") + desk.read("/messages/")

    assert "1 waiting notice will go to the new details." in pages
    for secret in (there.case.reference, there.case.subject, "Private", "Cedar", "canceled, and"):
        assert secret not in pages
    assert ledger(here.caregiver, case=there.case)[-1][:2] == ("cancelled", "address")


def test_a_change_that_redirects_nothing_loses_no_notice_of_a_case_out_of_sight():
    there = messages.siblings("ALDER", "CEDAR")[1]
    recipient, owner = make.notice(there).recipient, cast.person("caseworker2")

    page = Desk("supervisor").do("recipient.change_owner", recipient, owner=owner.pk, reissue="on")

    assert "waiting notice" not in page
    assert [state for state, *_ in ledger(recipient)] == ["cancelled", "prepared"]


def test_a_corrected_name_is_in_the_history_and_in_later_notices():
    agreement, desk = make.agreement(), Desk("supervisor")
    recipient = agreement.caregiver

    desk.do("recipient.rename", recipient, name="Renamed Caregiver", reason="A marriage.")

    history = desk.read(recipient.get_absolute_url()).partition("name corrected")[2]
    assert recipient.name in history
    assert "Renamed Caregiver" in history
    assert "Renamed Caregiver" in make.notice(agreement).body
    assert not may("caseworker", "recipient.rename", recipient)


def test_the_other_offices_staff_can_act_on_a_shared_recipient_too():
    recipient = messages.siblings("ALDER", "CEDAR")[0].caregiver

    assert may("cedar.worker", "recipient.withdraw_consent", recipient)
    assert not may("cedar.worker", "recipient.change", recipient)
    Desk("outsider").do("recipient.change_owner", recipient, owner=cast.person("cedar.worker").pk)

    assert fresh(recipient).office.code == "CEDAR"
    assert may("cedar.worker", "recipient.change", recipient)
    assert may("supervisor", "recipient.change", recipient)


def test_only_those_let_in_can_redirect_a_restricted_cases_notices_but_others_can_stop_them():
    here, there = messages.siblings("ALDER", "CEDAR")
    assert may("supervisor", "recipient.change", here.caregiver)

    make.restrict(there, to=["outsider"])

    assert not may("supervisor", "recipient.change", here.caregiver)
    assert "restricted" not in Desk("supervisor").read(here.caregiver)
    assert may("supervisor", "recipient.place_hold", here.caregiver)
    assert may("outsider", "recipient.change", here.caregiver)


def test_a_recipient_of_two_restricted_cases_is_not_left_with_nobody():
    here, there = messages.siblings("ALDER", "CEDAR")
    make.restrict(here, to=["supervisor"])
    make.restrict(there, to=["outsider"])

    assert may("supervisor", "recipient.change", here.caregiver)
    assert may("outsider", "recipient.change", here.caregiver)
    assert Desk("state.lead").get(here.caregiver).status_code == 404


def test_a_recipient_follows_their_case_to_a_new_owner_and_what_waited_still_goes():
    agreement, owner = make.agreement(), cast.person("caseworker2")
    recipient = make.notice(agreement).recipient

    Desk("supervisor").do("agreement.assign", agreement, owner=owner.pk)

    row = Delivery.objects.get(recipient=recipient, state="prepared")
    assert (fresh(recipient).owner, fresh(recipient).epoch) == (owner, 2)
    assert (row.owner, row.recipient_epoch, row.predecessor.obstacle) == (owner, 2, "owner")
