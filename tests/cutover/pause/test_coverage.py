"""Every way in is tried during a pause, unless it is on the admitted list."""

from contextlib import contextmanager
from datetime import timedelta
from inspect import signature
from uuid import uuid4

import pytest
from django.core.management import get_commands
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from procrastinate.contrib.django import app

from cutover.inventory.builds import PACKAGES
from deliveries.hold_api.api.routes import api
from tests import matrix
from tests.cutover.pause import admitted
from tests.support import cast, crawl, holds, make, payments, snapshot, sweep
from tests.support.desk import Desk
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Capability, Gate
from workbench.authority.refusals import Paused
from workbench.authority.transaction import authority

pytestmark = pytest.mark.usefixtures("agency")

matrix.load()
app.perform_import_paths()
EVERY = {
    "ACTIONS": set(ACTIONS),
    "URLS": {route.name for route in crawl.routes()},
    "API": {
        operation.operation_id
        for router in api._routers
        for view in router[1].path_operations.values()
        for operation in view.operations
    },
    "COMMANDS": {name for name, owner in get_commands().items() if owner.startswith(PACKAGES)},
    "JOBS": {name for name, task in app.tasks.items() if task.full_path.startswith(PACKAGES)},
}
ONE_OF_EACH_ROLE = {"caseworker", "supervisor", "finance", "auditor", "release", "admin"}


def stopped(kind):
    return sorted(EVERY[kind] - admitted.names(getattr(admitted, kind)))


def pause():
    if not Gate.objects.get().paused:
        make.pause()


@contextmanager
def nothing_written():
    before = snapshot.business()
    yield
    assert snapshot.business() == before


@contextmanager
def read_only():
    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_read_only = on")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SHOW transaction_read_only")
            (still,) = cursor.fetchone()
            cursor.execute("RESET default_transaction_read_only")
    assert still == "on", "The pages were read on another connection."


@pytest.mark.parametrize("kind", EVERY)
def test_the_list_names_only_what_exists(kind):
    assert admitted.names(getattr(admitted, kind)) - EVERY[kind] == set()


def test_the_actions_that_a_pause_admits_are_exactly_those_listed():
    let_through = set()
    pause()
    for code in ACTIONS:
        try:
            with authority(code, actor=SYSTEM) as current:
                current.prove(code="command.finish")  # The system's, so only a pause can refuse.
        except Paused:
            continue
        let_through.add(code)
    listed = admitted.names(admitted.ACTIONS)
    assert let_through == listed
    # The matrix sends each form through HTTP, and must expect the same of it.
    sent = {code for code, (*_, during_pause) in matrix.ACTIONS.items() if during_pause}
    assert sent == listed & set(matrix.ACTIONS) - {"cutover.start"}


def bulk_report():
    review = make.submitted()
    to = cast.person("caseworker2").pk
    Desk("supervisor").do("review.assign_many", rows=[review], owner=to)
    return reverse("bulk_report", args=[Capability.objects.latest("pk").pk])


@pytest.mark.parametrize("name", stopped("URLS"))
def test_a_page_reads_on_a_read_only_connection_and_takes_no_write(name):
    set_up, open_to = {**matrix.PAGES, "bulk_report": (bulk_report, {"supervisor"})}.get(
        name, (lambda: reverse(name), set())
    )
    url = set_up()
    pause()
    clients = [Desk(username).client for username in sorted(open_to & ONE_OF_EACH_ROLE or open_to)]
    with read_only():
        for client in clients:
            response = client.get(url)
            b"".join(response)
            assert response.status_code == 200
        assert Client().get(url).status_code < 500
    with nothing_written():
        for client in [*clients[:1], Client()]:
            assert client.post(url).status_code != 500


@pytest.mark.parametrize("operation", stopped("API"))
def test_the_api_refuses_new_commands_and_still_reads(operation):
    creator, binder = holds.creator(), holds.binder()
    hold = creator.hold()
    call, during_pause = {
        "create": (lambda: creator.create(reference=str(uuid4())), 503),
        "release": (lambda: creator.release(hold), 503),
        "bind": (lambda: binder.bind(hold), 503),
        "settle": (lambda: binder.settle(hold), 503),
        "evidence": (lambda: binder.evidence(hold), 200),
        "gate": (lambda: binder.get("gate"), 200),
    }[operation]
    release = make.pause()
    with nothing_written():
        assert call().status_code == during_pause
    make.resume(release)
    assert call().status_code in (200, 201)


def offices(directory):
    (path := directory / "offices.csv").write_text("code,name,level,parent\nELM,Elm,county,R-N\n")
    return path


def a_command(directory):
    (path := directory / "command.json").write_text("{}")
    return path


# A function gives a path in a directory. Only these must be refused; the rest only read.
REFUSED = {"import": ["offices", offices]}
READING = {
    "backup": [lambda directory: directory],
    "fingerprint": ["--canonical", a_command],
    "preflight": [],
    "status": [],
    "sweep": [],
    "verify": [],
}


@pytest.mark.parametrize("name", stopped("COMMANDS"))
def test_a_command_is_refused_or_writes_nothing(name, processes, tmp_path):
    assert name in REFUSED | READING, "Give its arguments above, or list it as admitted."
    arguments = [each(tmp_path) if callable(each) else each for each in (REFUSED | READING)[name]]
    sweep.overdue()
    pause()
    with nothing_written():
        done = processes.run(name, *arguments)
    if name in REFUSED:
        assert (done.returncode, "paused" in done.stderr) == (1, True), done.stderr
    else:
        assert done.stdout or done.returncode == 0, done.stderr


# Sessions and capabilities are no business records.
HOUSEKEEPING = {"workbench.authority.tasks.tidy"}


@pytest.fixture
def work_due(agency, time_machine):
    """Something for every job to do."""
    holds.creator().hold(ttl_seconds=60)
    sweep.overdue()
    payments.amend(payments.calculated()[0], "650.00")
    make.agreement()
    time_machine.move_to(timezone.now() + timedelta(minutes=2))


@pytest.mark.parametrize("name", stopped("JOBS"))
def test_a_job_with_work_to_do_leaves_it_until_the_pause_is_over(name, work_due):
    job = app.tasks[name]
    arguments = dict.fromkeys(signature(job.func).parameters, 0)
    release = make.pause()
    with nothing_written():
        job(**arguments)
    make.resume(release)
    before = snapshot.business()
    job(**arguments)
    assert (snapshot.business() == before) == (name in HOUSEKEEPING), "Give it work, or list it."
