import shutil
import signal
import socket
from datetime import timedelta

import pytest
from django.template import Context, Template
from django.utils.html import strip_tags

from cutover.inventory import builds, queries
from tests.support import cast, make
from tests.support.inventory import running
from tests.support.races import wait_until
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor


def panel(tag, username="release"):
    access = AccessContext.of(Actor.of(cast.person(username)))
    page = Template(f"{{% load inventory %}}{{% {tag} access %}}")
    return " ".join(strip_tags(page.render(Context({"access": access}))).split())


@pytest.fixture
def copy(tmp_path):
    for package in (*builds.PACKAGES, *builds.ASSET_FOLDERS):
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(builds.ROOT / package, tmp_path / package, ignore=unwanted)
    return tmp_path


def test_a_build_is_the_same_wherever_it_lies_and_whatever_lies_beside_it(copy):
    for name in ("reviews/codes.pyc", "reviews/codes.py~", "reviews/.#codes.py", "README.md"):
        (copy / name).write_text("left over")
    source = copy / "reviews/codes.py"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert builds.identify(copy) == builds.current()


def test_a_build_changes_with_any_kind_of_source_file(copy):
    one_of_each = {path.suffix: path for path in copy.rglob("*") if path.is_file()}
    seen = {builds.identify(copy)}
    for path in one_of_each.values():
        path.write_bytes(path.read_bytes() + b" ")
        build = builds.identify(copy)
        assert build not in seen, path
        seen.add(build)


def test_real_processes_are_listed_beat_through_a_pause_and_go_when_killed(processes):
    processes.serve("web")
    worker = processes.start("worker")
    web, listed = wait_until(lambda: len(found := queries.live_processes()) == 2 and found)
    assert (web.role, listed.role, listed.pid) == ("web", "worker", worker.pid)
    assert {(each.host, each.build) for each in (web, listed)} == {
        (socket.gethostname(), builds.current())
    }
    assert web.missing_protections == listed.missing_protections == []

    make.pause()
    last = max(each.beat_at for each in queries.live_processes())
    wait_until(lambda: min(each.beat_at for each in queries.live_processes()) > last)

    worker.send_signal(signal.SIGKILL)
    wait_until(lambda: queries.live_processes() == [web])


def test_a_frozen_process_counts_until_it_has_been_silent_for_minutes(agency):
    with (
        running(build="frozen", silence=timedelta(minutes=1)),
        running(build="unplugged", silence=timedelta(minutes=6)),
    ):
        assert [process.build for process in queries.live_processes()] == ["frozen"]
        assert "Not responding" in panel("writers")


def test_the_panel_warns_of_a_second_build_and_of_what_it_lacks(agency):
    with running():
        assert "More than one build" not in panel("writers")
        with running("worker", build="older", protections=["sign_in", "keys"]):
            said = panel("writers")
            assert "host.example" not in panel("writers", "caseworker")
    assert "More than one build" in said
    assert "Build older · host.example, process 4242" in said
    assert "It does not enforce: payment locks, final answers to partners" in said


def test_pending_work_is_counted_for_release_staff_and_not_for_an_office(agency):
    make.notice(), make.notice()
    assert "Notices waiting to send: 2" in panel("pending_work")
    assert "Batches" not in panel("pending_work")
    assert panel("pending_work", "supervisor") == ""
