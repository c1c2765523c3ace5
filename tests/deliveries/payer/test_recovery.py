import asyncio
import json
import ssl
from datetime import timedelta

import pytest
import trustme
from django.db import OperationalError, connection
from django.utils import timezone
from django.utils.http import http_date

from cutover.inventory.queries import gate_status
from deliveries.clients.models import Client
from deliveries.hold_api.models import Hold, Tombstone
from deliveries.payer import attempts
from deliveries.payer.codes import AttemptOutcome
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Attempt, Command
from deliveries.payer.sender import CommandSender, probe
from deliveries.protocol.problems import ProblemKind
from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import cast, make, payments, seals, snapshot
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.payer import (
    KEYS,
    LEASE,
    admitted,
    advance,
    attempt,
    blocked,
    call,
    deliver,
    payer_server,
    run,
    stage,
    step,
    variables,
)
from tests.support.races import holding, in_background, wait_for_waiters, wait_until
from workbench.authority.actors import Actor
from workbench.authority.models import Gate
from workbench.authority.transaction import authority
from workbench.database import leases
from workbench.demo.acting import act


def state(admission):
    return Payment.objects.get(pk=admission.payment).state


def outcomes():
    return list(Attempt.objects.order_by("pk").values_list("outcome", flat=True))


def fenced():
    admission = admitted()
    step()
    return admission


def switch(code, name):
    act(cast.person("admin"), code, Client.objects.get(name=name), reason="A test.")


def test_a_lost_reply_is_recovered_by_sending_exactly_what_was_saved(payer):
    admission = admitted()
    payer.hangs_up = True
    step()
    assert Command.objects.get().due_at is not None
    payer.hangs_up = False
    run()
    first, second = (
        (path, headers | {"Authorization": ""}, body) for path, headers, body in payer.received[:2]
    )
    assert first == second
    assert (outcomes(), Hold.objects.count()) == (["ambiguous", "accepted", "accepted"], 1)
    assert "Attempt 2 Accepted Replay" in Desk("finance").read(admission)


def test_a_bind_whose_replies_are_all_lost_is_settled_as_committed(payer):
    admission = fenced()
    payer.hangs_up = True
    for _ in range(attempts.BIND_ATTEMPTS + 3):
        step()
    assert (stage(admission), state(admission)) == ("settling", "released")
    payer.hangs_up = False
    run()
    assert (stage(admission), state(admission)) == ("paid", "disbursed")


def test_a_bind_that_never_arrived_is_settled_as_noncommit_and_is_refused_if_it_turns_up(payer):
    admission = fenced()
    payer.swallows = True
    for _ in range(attempts.BIND_ATTEMPTS):
        step()
    late, payer.swallows = payer.received[-1], False
    step()
    assert (stage(admission), state(admission)) == ("releasing", "due")
    assert ProblemKind.of(deliver(*late).body) is ProblemKind.INTENT_SETTLED
    run()
    assert (stage(admission), Hold.objects.get().state) == ("unpaid", "released")
    assert Tombstone.objects.get().intent == str(admission.intent)


def test_a_hold_that_expired_is_settled_before_its_fence_is_lifted(payer, time_machine):
    admission = fenced()
    time_machine.move_to(Hold.objects.get().expires_at + timedelta(seconds=1))
    step()
    assert (stage(admission), state(admission)) == ("settling", "released")
    run()
    assert (stage(admission), state(admission)) == ("unpaid", "due")


def problem(kind):
    return kind.status, kind.problem().model_dump()


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (problem(ProblemKind.PAUSED), "unavailable"),
        (problem(ProblemKind.RATE_LIMITED), "unavailable"),
        (problem(ProblemKind.IN_PROGRESS), "ambiguous"),
        (problem(ProblemKind.IDENTITY_CONFLICT), "conflict"),
        (problem(ProblemKind.FORBIDDEN), "denied"),
        (problem(ProblemKind.NOT_FOUND), "denied"),
        ((504, b"Gateway timeout"), "ambiguous"),
        ((404, b"No such page"), "unavailable"),
        ((307, b"", ("Location", "/elsewhere")), "unavailable"),
        ((200, b""), "ambiguous"),
        ((200, {"state": "bound"}), "ambiguous"),
    ],
)
def test_no_failure_lifts_a_fence_and_each_is_told_apart(payer, reply, outcome):
    admission = fenced()
    payer.reply = reply
    step()
    assert (outcomes(), payer.operations()) == (["accepted", outcome], ["holds", "bind"])
    assert (stage(admission), state(admission)) == ("binding", "released")
    desk = Desk("finance")
    assert f"Attempt 1 {AttemptOutcome(outcome).label}" in desk.read(admission)
    for asked in ("denied", "conflict", "unavailable", "ambiguous"):
        assert len(records_in(desk.get(f"/commands/?outcome={asked}"))) == (asked == outcome)


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({}, "disbursed"),
        ({"amount": "6.00"}, "released"),
        ({"payee": "Another"}, "released"),
        ({"currency": "EUR"}, "released"),
        ({"bind_intent": "another"}, "released"),
        ({"state": "live"}, "released"),
    ],
)
def test_evidence_counts_only_if_it_is_of_this_bind(payer, change, after):
    admission = fenced()
    hold = json.loads(admission.commands.get(operation="hold.create").reply)
    bound = {"state": "bound", "bind_intent": str(admission.intent), "bound_at": hold["created_at"]}
    payer.reply = 200, hold | bound | change
    step()
    assert state(admission) == after


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ("120", 120),
        (timedelta(minutes=10), 600),
        ("9" * 400, 3600),
        (timedelta(minutes=-10), 0),
        ("soon", 0),
    ],
)
def test_a_command_waits_as_long_as_the_payer_asks_within_reason(payer, said, seconds):
    admitted()
    start = leases.ends_at(timedelta())
    if isinstance(said, timedelta):
        said = http_date((timezone.now() + said).timestamp())
    payer.reply = *problem(ProblemKind.RATE_LIMITED), ("Retry-After", said)
    attempt()
    spent = (leases.ends_at(timedelta()) - start).total_seconds()
    assert (Command.objects.get().due_at - start).total_seconds() == pytest.approx(
        seconds, abs=spent + 1
    )


def test_a_worker_that_is_asked_to_wait_sends_no_other_command_meanwhile(payer):
    async def turns():
        worker = CommandSender()
        for _ in range(2):
            await worker.in_thread(admitted)
            await worker.run_once()
            await asyncio.gather(*worker.calls)
        worker.stop()
        await worker.run()

    payer.reply = *problem(ProblemKind.RATE_LIMITED), ("Retry-After", "300")
    in_background(lambda: asyncio.run(turns())).result()
    assert (Command.objects.count(), outcomes()) == (2, ["unavailable"])


def test_losing_the_database_in_the_middle_of_a_step_blocks_nothing(payer):
    admission = admitted()
    attempt()
    with holding(admission.case) as other:
        advancing = in_background(advance)
        wait_for_waiters(1)
        other.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
    assert isinstance(advancing.exception(), OperationalError)
    run()
    assert state(admission) == "disbursed"


def test_a_conflict_is_a_blocker_and_sending_again_keeps_its_key(payer):
    admission, desk = fenced(), Desk("finance")
    payer.reply = problem(ProblemKind.IDENTITY_CONFLICT)
    run()
    assert "Ask for a final answer" in desk.read("/commands/?tab=blocked")
    assert records_in(desk.get("/commands/?tab=fenced")) == [admission.pk]
    refused = desk.get(action_url("admission.close", admission))
    assert "only the payer's own system" in text(refused)

    payer.reply = None
    desk.do("admission.retry", admission)
    run()
    assert (state(admission), Command.objects.count()) == ("disbursed", 2)
    assert len({headers["Idempotency-Key"] for _, headers, _ in payer.received[1:]}) == 1


@pytest.mark.parametrize(("finding", "after"), [("paid", "disbursed"), ("unpaid", "due")])
def test_a_reference_that_the_payer_already_has_waits_for_a_person(payer, finding, after):
    admission, desk = admitted(), Desk("finance")
    other = admission.commands.get()
    other.headers = json.dumps(other.saved_headers | {"Idempotency-Key": "before-the-restore"})
    call(other)
    run()
    assert "The payer already has a reservation" in desk.read(admission)
    assert payments.figures()["count"] == 0
    desk.do("admission.close", admission, finding=finding, reason="Their desk confirmed it.")
    assert (state(admission), payments.figures()["count"]) == (after, after == "due")


def test_a_hold_that_paid_another_amount_leaves_the_difference_to_adjust(agency):
    admission = blocked()
    form = Desk("finance").open("admission.close", admission)
    for unclear in ({"finding": "other"}, {"finding": "paid", "amount": "550"}):
        assert form.send(reason="Their desk said so.", **unclear).status_code == 422

    assert form.send(finding="other", amount="550", reason="Their desk said so.").status_code == 302
    jobs.catch_up()

    paid = Payment.objects.get(state="disbursed")
    assert (paid.amount, paid.payee_id, state(admission)) == (550, admission.payee, "void")
    assert Adjustment.objects.get().amount == 50
    assert seals.said() == []


def test_the_service_finishes_what_a_revoked_person_began(payer):
    admission = admitted()
    act(cast.person("admin"), "person.disable", cast.person("finance"), reason="Left.")
    run()
    assert state(admission) == "disbursed"


def test_revoking_the_service_stops_new_requests_and_keeps_the_fence(payer):
    admission, desk = fenced(), Desk("finance")
    switch("client.revoke", "binder")
    run()
    later = admitted()
    run()
    assert payer.operations() == ["holds", "bind"]
    assert (outcomes()[-1], state(admission)) == ("denied", "released")
    assert "no payments are being sent" in desk.read("/commands/")
    assert [passed for passed, _sentence in probe()] == [True, False]

    switch("client.restore", "binder")
    desk.do("command.resume")
    run()
    assert (state(admission), state(later)) == ("disbursed", "disbursed")


def test_a_command_never_goes_to_another_payer_than_it_was_saved_for(payer, settings):
    admission = admitted()
    settings.PAYER = settings.PAYER | {"audience": "urn:workbench:another"}
    run()
    assert payer.received == []
    assert "Ask IT staff to put them back" in Desk("finance").read(admission)


@pytest.mark.parametrize(("name", "outcome"), [("127.0.0.1", "accepted"), ("other", "unavailable")])
def test_the_payers_certificate_is_verified(agency, monkeypatch, tmp_path, name, outcome):
    issuer, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    issuer.issue_cert(name).configure_cert(tls)
    with payer_server(tls=tls):
        admitted()
        attempt()
    assert outcomes() == [outcome]


def test_a_pause_waits_for_an_attempt_in_flight_records_it_and_sends_nothing_more(payer):
    admission, _other = admitted(), admitted()
    (command,) = attempts.claim(1, lease=LEASE)
    answer = call(command)
    release = make.pause()
    assert gate_status(Gate.objects.get()).gate == "draining"
    attempts.finish({(command.pk, command.tries): answer})
    assert (gate_status(Gate.objects.get()).gate, outcomes()) == ("paused", ["accepted"])
    assert (advance(), attempts.claim(1, lease=LEASE)) == (0, [])
    make.resume(release)
    run()
    assert state(admission) == "disbursed"


def test_an_answer_that_outlives_its_lease_cannot_disturb_the_next_attempt(payer):
    admission = admitted()
    (first,) = attempts.claim(1, lease=timedelta())
    late = call(first)
    attempts.end_expired_leases()
    (second,) = wait_until(lambda: attempts.claim(1, lease=LEASE))
    attempts.finish({(first.pk, first.tries): late})
    assert outcomes() == ["ambiguous", ""]
    attempts.finish({(second.pk, second.tries): call(second)})
    run()
    assert (state(admission), Hold.objects.count()) == ("disbursed", 1)


def test_a_worker_killed_in_the_middle_of_a_bind_is_made_good_by_another(payer, processes):
    admission = fenced()
    payer.is_silent = True
    doomed = processes.start("worker", WORKBENCH_SEND_SECONDS="3", **variables(payer.url))
    wait_until(lambda: "bind" in payer.operations())
    doomed.kill()
    payer.is_silent = False
    processes.start("worker", **variables(payer.url))
    wait_until(lambda: state(admission) == "disbursed")
    assert outcomes()[1] == "ambiguous"
    assert Attempt.objects.latest("pk").is_replay


def test_a_recorded_command_goes_as_it_was_with_no_new_header(payer):
    with authority("install", actor=Actor.of(cast.person("finance"))) as current:
        Command.objects.create(
            payer=configured_payer().audience,
            origin="older:1",
            client="holder",
            key="old-1",
            path="/api/v2/holds",
            headers=json.dumps({"Idempotency-Key": "old-1"}),
            body='{ "reference":"A" }',
            record_version="1",
            verdict="Reconciled.",
            saved_at=current.access.now,
        )
    run()
    ((_path, headers, body),) = payer.received
    assert (body, headers["Idempotency-Key"]) == (b'{ "reference":"A" }', "old-1")
    assert "Scheduling-Protocol-Version" not in headers
    assert Command.objects.values_list("state", "status").get() == ("done", 400)


def test_an_attempt_gives_the_payers_status_once(payer):
    admitted()
    payer.reply = 503, b"Down for the night"
    step()

    assert Command.objects.get().attempts.get().reply_with_status == "503 Service Unavailable"


def test_no_table_has_a_credential_even_when_a_gateway_echoes_one(payer):
    admitted()
    step()
    payer.reply = 502, payer.received[0][1]["Authorization"].encode()
    step()
    payer.reply = None
    run()
    secrets = [headers["Authorization"].rpartition(".")[2] for _, headers, _ in payer.received]
    secrets += [key.splitlines()[1] for key in KEYS.values()]
    with connection.cursor() as cursor:
        everything = ""
        for table in snapshot.contents():
            cursor.execute(f"SELECT coalesce(string_agg(t::text, ''), '') FROM {table} t")
            everything += cursor.fetchone()[0]
    assert Command.objects.first().key in everything
    assert [secret for secret in secrets if secret in everything] == []
