"""What a restore does by itself, and what it asks for before it resumes."""

from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.db import DatabaseError
from django.utils import timezone

from cutover.restore.models import ConfirmationKind
from deliveries.ledger.models import Delivery
from deliveries.payer import attempts
from deliveries.payer.models import Command
from deliveries.sending import transactions
from deliveries.transports.contract import ProviderQueue
from reviews.payments.models import Payment
from reviews.reminders import tasks
from tests.support import holds, make, payer, payments, sending
from tests.support.cutover import why_not
from tests.support.desk import Desk
from tests.support.restores import VOUCHED, confirm, paid, reopen, restored, table
from workbench.authority.models import Gate
from workbench.authority.refusals import Conflict, NotFound
from workbench.people import invitations

pytestmark = pytest.mark.usefixtures("agency")


def test_sessions_forms_and_invitations_end():
    desk = Desk("supervisor")
    form = desk.open("agreement.amend", make.agreement())
    token = invitations.invite("caseworker")
    invitations.invited(token)
    reopen(restored())
    assert desk.get("/").status_code == 302
    form.desk = Desk("supervisor")
    assert form.send().status_code == 409
    with pytest.raises(NotFound):
        invitations.invited(token)


@pytest.mark.parametrize("matter", ConfirmationKind)
def test_it_does_not_resume_until_each_matter_is_confirmed(matter):
    make.agreement()
    holds.creator()
    restore = restored()
    confirm(restore, but=matter)
    with pytest.raises(Conflict):
        make.resume(restore.release)
    assert "Not confirmed" in Desk("release").read(restore)
    confirm(restore, only=matter)
    make.resume(restore.release)
    assert not Gate.objects.get().paused


def test_home_tells_people_what_the_restore_needs_of_them_until_it_is_done():
    make.agreement()
    restore = restored()
    finance, admin = Desk("finance").read("/"), Desk("admin").read("/")
    assert ("checked the payments" in finance, "checked the partners" in finance) == (
        True,
        False,
    )
    assert ("confirm who has access" in admin, "checked the payments" in admin) == (True, False)
    assert "Waiting for you" not in Desk("supervisor").read("/")
    confirm(restore)
    assert "Waiting for you" not in Desk("finance").read("/")


def test_the_host_appoints_someone_to_finance_for_a_restore_only(capsys):
    make.agreement()
    make.pause()
    with pytest.raises(CommandError, match="only an administrator gives the finance role"):
        call_command("appoint", "stand.in", "--finance")
    restore = restored()
    call_command("appoint", "stand.in", "--finance")
    assert "that account was made" in capsys.readouterr().out
    Desk("stand.in").do("restore.confirm_payments", restore, **VOUCHED)


def test_a_restore_in_a_restores_pause_owes_what_that_one_did():
    first = restored(days=3)
    assert restored().since == first.since


def test_waiting_and_flying_messages_become_unknown_and_nothing_else_can_make_them_so():
    make.live()
    sending.notices(3, renewal_due=make.day(200))
    with pytest.raises(DatabaseError), make.past_the_guards():
        Delivery.objects.update(state="unknown")
    (flying,) = transactions.claim(ProviderQueue("email"), 1, worker=1).rows
    restore = restored()
    assert (sending.states(), restore.unknown) == ({"unknown": 3}, 3)
    reopen(restore)
    desk = Desk("supervisor")
    desk.do("delivery.find", flying, arrived="no", evidence="Not in the provider's log.")
    desk.do("delivery.reissue", flying, reason="It never went.")
    assert sending.states() == {"unknown": 3, "prepared": 1}


def test_notices_that_fell_due_on_any_forgotten_day_are_unknown_and_never_prepared():
    with time_machine.travel(timezone.now() - timedelta(days=20)):
        make.agreement(renewal_due=make.day(65))
        make.agreement(renewal_due=make.day(-15))
        make.agreement(renewal_due=make.day(81))
    reopen(restored(days=20))
    tasks.tick()
    rows = Delivery.objects.order_by("pk").values_list("kind", "state", "business_day")
    assert sorted(rows) == [
        ("renewal_reminder", "unknown", make.day(-15)),
        ("suspension_warning", "unknown", make.day(-14)),
    ]
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        tasks.tick()
    assert sending.states() == {"unknown": 2, "prepared": 1}


def test_a_command_in_flight_is_in_doubt_and_keeps_its_key():
    with payer.payer_server():
        payer.admitted()
        (flying,) = attempts.claim(1, lease=payer.LEASE)
        restored()
    found = Command.objects.values_list("key", "state", "outcome").get()
    assert found == (flying.key, "waiting", "ambiguous")


def test_payments_are_reconciled_even_if_the_backup_has_no_agreement():
    restore = restored()
    confirm(restore, but="payments")
    assert "Finance has not confirmed" in why_not("cutover.resume", restore.release)
    listed = table(paid("NEW-1", payments.month()))
    Desk("finance").do("restore.list_paid", restore, file=listed, total="600.00")
    confirm(restore, only="payments")
    make.resume(restore.release)
    payments.calculated(reference="NEW-1")
    assert Payment.objects.get(month=payments.month()).state == "disbursed"
