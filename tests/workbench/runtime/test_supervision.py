import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import workbench
from workbench.runtime.supervision import SupervisionError, supervise

SUPERVISOR = """
import sys
from workbench.runtime.supervision import supervise
supervise({name: [sys.executable, "-c", sys.argv[1]] for name in sys.argv[2:]})
"""
CHILD = """
import os, signal, subprocess, time
def say(text):
    os.write(1, f"{{text}}\\n".encode())
def on_sigterm(*_):
    say("asked to stop")
    {on_sigterm}
signal.signal(signal.SIGTERM, on_sigterm)
{on_start}
say(os.getpid())
for _ in range(1200):
    time.sleep(0.05)
say("left behind")
"""
POLITE = CHILD.format(on_start="", on_sigterm="os._exit(0)")
STUBBORN = CHILD.format(on_start="", on_sigterm="")
UNTIDY = CHILD.format(
    on_start="subprocess.Popen('sleep 60; echo left behind', shell=True)", on_sigterm="os._exit(0)"
)


@pytest.fixture
def start():
    """Start a supervisor. Its output ends only when every process below it has ended."""
    with ExitStack() as cleanup:

        def start(child, *names, on_hangup=signal.SIG_DFL):
            supervisor = subprocess.Popen(
                [sys.executable, "-c", SUPERVISOR, child, *names],
                cwd=Path(workbench.__file__).parent.parent,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hangup),
            )
            cleanup.enter_context(supervisor)
            cleanup.callback(supervisor.kill)
            return supervisor, [int(supervisor.stdout.readline()) for _ in names]

        yield start


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_every_child_politely_and_leaves_nothing_running(start, stop):
    supervisor, _ = start(UNTIDY, "web", "worker")
    os.killpg(supervisor.pid, stop)
    assert supervisor.stdout.read() == "asked to stop\n" * 2
    assert supervisor.stderr.read() == ""
    assert supervisor.wait() == 0


def test_a_second_ctrl_c_kills_a_child_that_will_not_stop(start):
    supervisor, _ = start(STUBBORN, "web")
    supervisor.send_signal(signal.SIGINT)
    assert supervisor.stdout.readline() == "asked to stop\n"
    supervisor.send_signal(signal.SIGINT)
    assert supervisor.stdout.read() == ""
    assert supervisor.stderr.read() == "The web process has not stopped; killing it.\n"
    assert supervisor.wait() == 0


def test_a_child_that_dies_is_restarted_with_a_log_line(start):
    supervisor, [first] = start(UNTIDY, "worker")
    os.kill(first, signal.SIGKILL)
    assert "The worker process was ended by signal 9; restarting" in supervisor.stderr.readline()
    assert int(supervisor.stdout.readline()) != first
    supervisor.terminate()
    assert supervisor.stdout.read() == "asked to stop\n"


def test_under_nohup_a_hang_up_changes_nothing(start):
    supervisor, [child] = start(POLITE, "web", on_hangup=signal.SIG_IGN)
    supervisor.send_signal(signal.SIGHUP)
    os.kill(child, signal.SIGKILL)
    assert supervisor.stdout.readline().strip().isdigit()
    supervisor.terminate()
    assert supervisor.wait() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a parent's death")
def test_children_are_told_to_stop_when_the_supervisor_is_killed(start):
    supervisor, _ = start(POLITE, "web", "worker")
    supervisor.kill()
    assert supervisor.stdout.read() == "asked to stop\n" * 2


def test_a_child_that_exits_during_start_up_stops_everything(tmp_path):
    pid = tmp_path / "pid"
    commands = {
        "worker": ["sh", "-c", 'echo $$ >"$0"; exec sleep 60', pid],
        "web": ["sh", "-c", 'until [ -s "$0" ]; do sleep 0.01; done; exit 3', pid],
    }
    with pytest.raises(SupervisionError, match="web process exited with status 3 during start-up"):
        supervise(commands, when_started=lambda: False)
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_a_child_that_keeps_dying_after_start_up_stops_everything(tmp_path):
    go = tmp_path / "go"
    answers = [True, False, False]

    def when_started():
        if started := answers.pop():
            go.touch()
        return started

    command = ["sh", "-c", 'until [ -e "$0" ]; do sleep 0.01; done; exit 3', go]
    with pytest.raises(SupervisionError, match="status 3, and has failed 5 times in a row"):
        supervise({"worker": command}, when_started=when_started)


def test_a_missing_program_is_explained_and_signal_handlers_are_put_back(tmp_path):
    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(SupervisionError, match="web process could not be started: No such file"):
        supervise({"web": [tmp_path / "absent"]})
    assert signal.getsignal(signal.SIGINT) is before
