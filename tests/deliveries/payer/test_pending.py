"""What release staff can do about the commands that a pause caught."""

import pytest

from cutover.inventory.queries import unclassified
from deliveries.payer import attempts
from deliveries.payer.models import PendingCommand
from reviews.payments.models import Payment
from tests.support import cast, cutover, make, older, payments
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, action_url, records_in, text, token_in
from tests.support.older import EVIDENCE
from tests.support.payer import LEASE, admitted, advance, run, setting, stage, step, variables
from tests.support.races import holding, in_background, wait_for_waiters, wait_until
from workbench.authority.actions import ACTIONS
from workbench.authority.models import Gate
from workbench.demo.acting import act
from workbench.journal.models import Entry


def pending(admission):
    return PendingCommand.objects.get(pk=admission.pk)


def state(admission):
    return Payment.objects.get(pk=admission.payment).state


def classify(admission, finding):
    return Desk("release").do("pending.classify", pending(admission), finding=finding, **EVIDENCE)


def classify_many(which, finding, count):
    answers = {"which": which, "finding": finding, "count": count, **EVIDENCE}
    return Desk("release").open("pending.classify_many").send(**answers)


def name(admission, code="pending.recover"):
    Desk("release").do(code, pending(admission), **EVIDENCE)


def left():
    return unclassified(Gate.objects.get())


def with_lost_bind_replies(payer, many):
    """The payer has bound them, and replays that even while it is paused itself."""
    admissions = [admitted(payments.payment(each)) for each in payments.calculated(many)]
    step()
    payer.hangs_up = True
    step()
    payer.hangs_up = False
    payer.received.clear()
    return admissions


def test_only_the_named_command_goes_on_during_a_pause(payer):
    named, classified, untouched = with_lost_bind_replies(payer, 3)
    pause = make.pause()
    last = Entry.objects.latest("pk").pk
    classify(classified, "recovery")
    run()
    assert payer.received == []

    name(named)
    run()

    assert [state(each) for each in (named, classified, untouched)] == [
        *("disbursed", "released", "released")
    ]
    assert (payer.operations(), left()) == (["bind"], 1)
    assert all(
        ACTIONS[e.facts["proof"]].allowed_during_pause for e in Entry.objects.filter(pk__gt=last)
    )
    assert "Allowed to finish during the pause" in Desk("finance").read(named)
    make.resume(pause)
    run()
    assert state(classified) == state(untouched) == "disbursed"


def test_a_class_and_an_authorization_hold_only_for_their_own_pause(payer):
    (admission,) = with_lost_bind_replies(payer, 1)
    first = make.pause()
    name(admission)
    assert left() == 0
    make.resume(first)
    make.pause()
    run()
    assert (payer.received, left()) == ([], 1)


def test_only_an_owner_of_a_planned_release_names_a_command(payer):
    (admission,) = with_lost_bind_replies(payer, 1)
    command = older.reconciled(older.imported())
    act(cast.person("admin"), "grant.release", cast.person("auditor"), reason="To help.")
    cutover.started()
    for code, subject in [
        ("pending.recover", admission),
        ("pending.settle", admission),
        ("older.send_again", command),
    ]:
        assert "only a lead" in text(Desk("auditor").get(action_url(code, subject)))
        assert token_in(Desk("release2").get(action_url(code, subject)))
    assert token_in(Desk("auditor").get(action_url("pending.classify", admission)))


def test_classifying_again_withdraws_an_authorization(payer):
    (admission,) = with_lost_bind_replies(payer, 1)
    make.pause()
    name(admission)
    classify(admission, "recovery")
    run()
    assert payer.received == []


def test_a_quarantine_and_its_fence_outlast_the_pause_until_release_staff_lift_it(payer):
    (admission,), finance = with_lost_bind_replies(payer, 1), Desk("finance")
    assert not token_in(Desk("release").get(action_url("pending.classify", admission)))
    pause = make.pause()
    classify(admission, "quarantine")
    make.resume(pause)
    run()

    assert (payer.received, state(admission)) == ([], "released")
    assert "Release staff held it back" in finance.read("/commands/?tab=blocked")
    for code in ("admission.retry", "admission.settle"):
        assert "have held this transfer back" in finance.read(action_url(code, admission))

    classify(admission, "recovery")
    run()
    assert state(admission) == "disbursed"


def test_a_command_in_flight_cannot_be_put_in_quarantine(payer):
    admission = admitted()
    (flying,) = attempts.claim(1, lease=LEASE)
    make.pause()
    desk, answers = Desk("release"), {"finding": "quarantine", **EVIDENCE}
    assert "is being sent right now" in text(
        desk.open("pending.classify", admission).send(**answers)
    )
    attempts.finish({(flying.pk, flying.tries): attempts.WORKER_LOST})
    assert "This transfer is held back" in classify(admission, "quarantine")


def test_a_quarantine_that_wins_the_lock_stops_the_step_that_waited(payer):
    (admission,) = with_lost_bind_replies(payer, 1)
    make.pause()
    name(admission, "pending.settle")
    form = Desk("release").open("pending.classify", admission)
    with holding(admission.case):
        classifying = in_background(lambda: form.send(finding="quarantine", **EVIDENCE))
        wait_for_waiters(1)
        advancing = in_background(advance)
        wait_for_waiters(2)
    assert (classifying.result().status_code, advancing.result()) == (302, 1)
    assert stage(admission) == "binding"


def test_many_are_classified_at_once_but_never_out_of_quarantine_by_the_way(payer):
    held, *others = with_lost_bind_replies(payer, 3)
    make.pause()
    classify(held, "quarantine")
    assert "number of transfers is 2" in text(classify_many("unclassified", "recovery", 3))
    assert left() == 2

    assert classify_many("unclassified", "recovery", 2).status_code == 302

    assert [pending(each).finding for each in (held, *others)] == ["quarantine", *["recovery"] * 2]
    assert left() == 0
    assert classify_many("quarantined", "recovery", 1).status_code == 302
    assert not pending(held).is_quarantined


def test_a_command_saved_for_another_payer_can_only_be_put_in_quarantine(payer, settings):
    admission, desk = admitted(), Desk("release")
    make.pause()
    settings.PAYER = settings.PAYER | {"audience": "urn:workbench:another"}
    refused = desk.open("pending.classify", admission).send(finding="recovery", **EVIDENCE)
    assert "payer settings have changed" in text(refused)
    assert "payer settings have changed" in desk.read(action_url("pending.recover", admission))
    classify_many("unclassified", "recovery", 1)
    assert left() == 1
    classify_many("unclassified", "quarantine", 1)
    assert left() == 0


def test_release_staff_find_a_command_by_its_key_and_learn_of_no_family(payer):
    admission, _other = with_lost_bind_replies(payer, 2)
    make.pause()
    desk = Desk("release")
    found = desk.get("/commands/pending/", data={"q": admission.current_command.key})
    assert records_in(found) == [admission.pk]
    name(admission)
    run()
    pages = desk.read("/commands/pending/") + desk.read(pending(admission))
    assert "This transfer has ended" in pages
    for private in (admission.case.reference, admission.case.subject, admission.payee):
        assert private not in pages
    assert records_in(Desk("supervisor").get("/commands/pending/")) == []


def test_a_bind_waits_while_an_older_command_may_have_paid_its_month(payer):
    admission = admitted()
    step()
    rival = older.imported(admission.case.reference)
    run()
    assert payer.operations() == ["holds"]
    assert "The old system may have paid" in Desk("finance").read("/commands/?tab=blocked")
    older.not_done(rival)
    run()
    assert state(admission) == "disbursed"


def test_a_real_worker_settles_one_and_recovers_one_while_a_page_follows(
    other_payer, processes, settings, window
):
    there = processes.serve("web", **other_payer.environment)
    settings.PAYER = setting(there, other_payer.audience)
    told = variables(there, other_payer.audience)
    settled, stopped = admitted(), admitted()
    step()
    recovered = admitted()
    make.pause()
    processes.start("worker", **told)
    page = window(processes.serve("web", **told), "release")
    for url in ("/commands/pending/", action_url("pending.classify_many")):
        page.goto(url)
        assert_accessible(page)

    page.goto(pending(settled).get_absolute_url())
    assert_accessible(page)
    page.get_by_role("link", name="Ask for a final answer now").click()
    page.get_by_label("Evidence").fill("The payer's desk is standing by.")
    page.get_by_role("button", name="Ask for a final answer now").click()
    page.locator("#record").get_by_text("This transfer has ended").wait_for()
    name(recovered)
    wait_until(lambda: stage(recovered) == "paid")

    everyone = (settled, stopped, recovered)
    assert [state(each) for each in everyone] == ["due", "released", "disbursed"]
    with other_payer.connect() as theirs:
        holds = dict(theirs.execute("SELECT reference, state FROM holds_hold").fetchall())
    assert [holds[each.reference] for each in everyone] == ["released", "live", "bound"]


@pytest.mark.parametrize("is_authorized_before", [False, True])
def test_an_older_command_goes_in_a_pause_only_if_authorized_in_it(payer, is_authorized_before):
    command, desk = older.reconciled(older.imported()), Desk("release")
    if is_authorized_before:
        desk.do("older.send_again", command, key=command.idempotency_key)
    make.pause()
    run()
    assert payer.received == []
    desk.do("older.send_again", command, key=command.idempotency_key)
    run()
    assert len(payer.received) == 1
