from datetime import timedelta

import pytest
import time_machine
from django.conf import settings

from cutover.releases import alerts
from cutover.releases.models import Alert, Release
from tests.support import cast, cutover, make
from tests.support.answers import DONE, answer
from tests.support.cutover import fresh, is_paused, moment, terms, why_not
from tests.support.desk import Desk, text
from tests.support.mail import MailServer
from tests.support.races import in_background, wait_for_waiters
from workbench.authority.models import Gate
from workbench.people import invitations

pytestmark = pytest.mark.usefixtures("agency")

WHY = {"reason": "The copy is slow"}


def overdue(release):
    return time_machine.travel(release.checkpoint_at + timedelta(minutes=1))


def send_through(server):
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    settings.EMAIL_IS_LOCAL = True


def alerted(server):
    return sorted(message["To"].removesuffix("@example.org") for message in server.received)


def test_the_checkpoint_moves_only_when_every_owner_has_approved_the_extension():
    release = cutover.ready()
    with overdue(release):
        first, second, later = Desk("release"), Desk("release2"), moment(hours=4)
        assert "The pause is overdue" in Desk("supervisor").read("/reviews/")
        first.do("cutover.extend", release, extend_to=later, **WHY)
        assert "Overdue" in first.do("cutover.approve", release)
        assert Gate.objects.get().checkpoint_at == release.checkpoint_at

        assert "Overdue" not in second.do("cutover.approve", release)
        assert Gate.objects.get().checkpoint_at.isoformat() == later
        assert is_paused()
        second.do("cutover.resume", release)


@pytest.mark.parametrize(("hours", "said"), [(1, "must be later than"), (4.1, "no later than")])
def test_an_extension_is_bounded(hours, said):
    form = Desk("release").open("cutover.extend", cutover.started())
    assert said in text(form.send(extend_to=moment(hours=hours), **WHY))
    assert answer(form.send(extend_to=moment(hours=3), **WHY)) == DONE


def test_an_overdue_release_resumes_under_a_recovery_plan_that_all_approve():
    release = cutover.ready()
    with overdue(release):
        plan = terms(recovery_plan="Finish by hand", observed="The payer agrees")
        Desk("release").do("cutover.recover", release, **plan)
        assert "It is overdue" in why_not("cutover.resume", release)
        refusal = why_not("cutover.resume", cutover.approve(release))
        assert "The payer agrees" in refusal
        assert "It is overdue" not in refusal
        cutover.pass_checks(release)
        Desk("release").do("cutover.resume", release)


def test_a_recovery_plan_does_not_answer_a_checkpoint_that_came_after_it():
    release = cutover.ready()
    Desk("release").do("cutover.recover", release, **terms(recovery_plan="Finish by hand"))
    with overdue(cutover.approve(release)):
        assert "approved before the checkpoint" in why_not("cutover.resume", release)
        Desk("release").do("cutover.recover", release, **terms(recovery_plan="Finish today"))
        Desk("release").open("cutover.resume", cutover.approve(release))
        Desk("release").do("cutover.extend", release, extend_to=moment(hours=1), **WHY)
        release = cutover.approve(release)
    with overdue(release):
        assert "approved before the checkpoint" in why_not("cutover.resume", release)


@pytest.mark.parametrize("code", ["cutover.resume", "cutover.roll_back"])
def test_nothing_reopens_on_the_approval_of_someone_who_has_lost_the_role(code):
    form = Desk("release").open(code, release := cutover.ready())
    Desk("admin").do("person.disable", cast.person("release2"), reason="Password stolen")
    assert "Release2 no longer has the release role" in text(form.send(**WHY))
    invitations.appoint("finance")
    people = {"absent": cast.person("release2").pk, "successor": cast.person("finance").pk}
    Desk("release").do("cutover.replace", release, **people, **WHY)
    Desk("release").do(code, cutover.approve(release), **WHY)


def test_one_officer_extends_or_resumes_an_overdue_emergency_pause():
    release = make.pause()
    with overdue(release):
        Desk("release2").do("cutover.extend", release, extend_to=moment(hours=1), **WHY)
        assert Gate.objects.get().checkpoint_at > release.checkpoint_at
    with overdue(fresh(release)):
        Desk("release").do("cutover.resume", release)


def test_absent_owners_cannot_lock_the_agency_out():
    release = cutover.ready()
    assert "already a lead" in why_not("cutover.replace", release)
    for absent, successor in (("release", "supervisor"), ("release2", "finance")):
        Desk("admin").do("person.disable", cast.person(absent), reason="Unreachable")
        invitations.appoint(successor)
        people = {"absent": cast.person(absent).pk, "successor": cast.person(successor).pk}
        Desk("supervisor").do("cutover.replace", release, **people, **WHY)

    assert {step.owner.username for step in release.steps.all()} == {"supervisor", "finance"}
    assert "approval from Finance and Supervisor" in why_not("cutover.resume", release, "finance")
    Desk("finance").do("cutover.resume", cutover.approve(release))
    assert not is_paused()


def test_an_owner_cannot_take_the_other_owners_place():
    release = cutover.started()
    invitations.appoint("finance")
    form, absent = Desk("release").open("cutover.replace", release), cast.person("release2").pk
    assert form.send(absent=absent, successor=cast.person("release").pk, **WHY).status_code == 422
    assert answer(form.send(absent=absent, successor=cast.person("finance").pk, **WHY)) == DONE


def test_each_owner_is_alerted_once_for_each_checkpoint_that_passes(mail):
    send_through(mail)
    release = cutover.started(owners=["release"])
    alerts.send_due()
    assert alerted(mail) == []
    with overdue(release):
        with make.past_the_guards():
            Release.lock([release.pk])
            workers = [in_background(alerts.send_due) for _ in range(2)]
            wait_for_waiters(2)
        assert [each.result() for each in workers] == [None, None]
        assert alerted(mail) == ["release"]
        assert "Upgrading" in mail.received[0].get_content()
        page = Desk("release").read("/cutover/")
        assert "Release: alerted by email" in page
        Desk("release").do("cutover.extend", release, extend_to=moment(hours=1), **WHY)
        release = cutover.approve(release)
    with overdue(release):
        alerts.send_due()
    assert alerted(mail) == ["release", "release"]
    assert is_paused()


def test_alerts_wait_for_a_mail_server_that_is_down_and_go_to_all_officers_in_an_emergency():
    send_through(server := MailServer())
    with overdue(make.pause()):
        alerts.send_due()
        assert "Release2: not yet alerted" in Desk("release").read("/cutover/")
        with server:
            alerts.send_due()
    assert alerted(server) == ["release", "release2"]


def test_an_alert_that_got_no_answer_is_never_sent_again(mail):
    send_through(mail)
    settings.SEND_SECONDS, mail.is_silent = 2, True
    with overdue(cutover.started(owners=["release"])):
        alerts.send_due()
        mail.is_silent = False
        alerts.send_due()
    assert alerted(mail) == ["release"]
    assert Alert.objects.get().state == "unknown"
