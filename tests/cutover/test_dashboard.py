from datetime import timedelta

import pytest
import time_machine
from django.conf import settings
from django.utils import timezone

from tests.support import cutover
from tests.support.accounts import signed_in_as
from tests.support.cutover import moment
from tests.support.desk import Desk
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options

pytestmark = pytest.mark.usefixtures("agency")

REFRESH = {"HX-Request": "true", "HX-Trigger": "dashboard", "HX-Target": "dashboard"}
AWAITS = "It is waiting for your approval"


@pytest.mark.parametrize(
    ("grants", "stays"),
    [
        ([("release", "ALDER")], True),
        ([("release", "STATE")], False),
        ([("release", "ALDER"), ("caseworker", "ALDER")], False),
        ([("auditor", "STATE")], False),
    ],
)
def test_the_page_keeps_signed_in_only_an_account_that_can_neither_act_nor_see_cases(grants, stays):
    wall = {"username": "wall", "name": "Wall", "email": "wall@example.org"}
    import_rows("staff", [wall | {"role": role, "office": at} for role, at in grants], Options())
    settings.IDLE_MINUTES = 30
    desk = Desk("wall")
    with time_machine.travel(timezone.now()) as clock:
        clock.shift(timedelta(minutes=29))
        page = desk.get("/cutover/", headers=REFRESH)
        assert ("signed out when idle" in page.text) != stays
        clock.shift(timedelta(minutes=29))
        assert bool(signed_in_as(desk.client)) == stays


def test_a_plan_whose_time_has_passed_hides_no_later_one():
    missed = cutover.drafted(reason="Missed")
    cutover.drafted(reason="Tonight", cutover_at=moment(hours=5), checkpoint_at=moment(hours=6))
    assert "Tonight" not in Desk("auditor").read("/cutover/")
    with time_machine.travel(missed.checkpoint_at):
        assert "Tonight" in Desk("auditor").read("/cutover/")


def test_home_tells_each_owner_of_what_awaits_their_approval():
    def told():
        return [name for name in cutover.OWNERS if AWAITS in Desk(name).read("/")]

    release = cutover.drafted()
    Desk("release").do("cutover.approve", release)
    assert told() == ["release2"]
    with time_machine.travel(release.checkpoint_at):
        assert told() == []
    Desk("release").do("cutover.start", cutover.approve(release))
    assert told() == []
    Desk("release").do("cutover.extend", release, extend_to=moment(hours=3), reason="Slow")
    assert told() == ["release", "release2"]
