import pytest

from deliveries.clients.models import Client
from deliveries.payer import attempts
from tests.support import make, older, payer, payments
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.older import EVIDENCE


@pytest.fixture
def server(agency):
    with payer.payer_server() as running:
        yield running


def authorize(command):
    Desk("release").do("older.send_again", command, key=command.idempotency_key)


def test_recovery_needs_key_body_actor_and_payer_all_to_match(server):
    command = older.imported()
    form, answers = Desk("release").open("older.recovery", command), older.confirmation(command)
    for name in ("key", "body", "actor", "payer", "payer_client"):
        assert form.send(**answers | {name: "other"}).status_code != 302, name
    assert form.send(**answers).status_code == 302


def test_it_goes_only_once_authorized_and_exactly_as_recorded(server):
    command = older.reconciled(older.imported(headers={"X-Run": "7", "Content-Length": "1"}))
    payer.run()
    assert "not its request ID" in text(
        Desk("release").open("older.send_again", command).send(key="other")
    )
    assert not server.received

    authorize(command)
    payer.run()

    ((path, headers, body),) = server.received
    assert (path, body) == ("/api/v2/holds", command.body.encode())
    assert (headers["Idempotency-Key"], headers["X-Run"]) == (command.idempotency_key, "7")
    assert "Scheduling-Protocol-Version" not in headers
    assert "Sent again as recorded" in Desk("finance").read(command)


def test_a_lost_receipt_comes_back_from_a_payer_that_imported_it(server):
    (agreement,) = payments.calculated()
    sent = older.imported(agreement)
    served = older.imported(
        "THEIRS",
        direction="served",
        key=sent.idempotency_key,
        body=sent.body,
        receipt=older.receipt(),
    )
    holder = Client.objects.get(name="holder")
    Desk("release").do("older.success", served, client=holder.pk, **EVIDENCE)

    authorize(older.reconciled(sent))
    payer.run()

    assert not token_in(Desk("release").get(action_url("older.not_done", sent)))
    Desk("release").do("older.success", sent, **EVIDENCE)
    assert payments.payment(agreement).state == "disbursed"


@pytest.mark.parametrize(
    "doubt",
    [
        lambda command: Desk("release").do("older.quarantine", command, **EVIDENCE),
        older.proposed,
        lambda command: older.imported(command.agreement),
    ],
)
def test_a_new_doubt_stops_a_command_that_has_not_gone_yet(server, doubt):
    authorize(command := older.reconciled(older.imported()))
    doubt(command)
    payer.run()
    assert not server.received


def test_nothing_is_sent_again_where_something_else_may_have_paid(server):
    desk = Desk("release")
    once_not_done = older.not_done(older.imported())
    desk.do("older.quarantine", once_not_done, **EVIDENCE)
    rival = older.imported(once_not_done.agreement)
    (agreement,) = payments.calculated()
    payer.admitted(payments.payment(agreement))

    for command, why in [
        (once_not_done, "once recorded as not paid"),
        (rival, "is for the same month"),
        (older.imported(agreement), "itself released or paid"),
    ]:
        page = desk.get(action_url("older.recovery", command))
        assert why in text(page)
        assert not token_in(page)


def test_a_pause_drains_a_command_in_flight_before_it_can_be_resumed(server, processes):
    authorize(command := older.reconciled(older.imported()))
    (flying,) = attempts.claim(1, lease=payer.LEASE)
    pause, desk = make.pause(), Desk("release")

    assert "is draining" in processes.run("status").stdout
    assert "still being sent" in desk.read(action_url("cutover.resume", pause))
    assert "being sent right now" in text(desk.open("older.not_done", command).send(**EVIDENCE))

    attempts.finish({(flying.pk, flying.tries): attempts.WORKER_LOST})
    assert "open again" in desk.do("cutover.resume", pause)
