"""The supervisor keeps child processes running, and leaves none behind."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
INTERVAL_SECONDS = 1
GRACE_SECONDS = 40
FIRST_BACK_OFF_SECONDS = 0.25
QUICK_EXIT_SECONDS = 10
MAX_QUICK_EXITS = 5
PR_SET_PDEATHSIG = 1

# Looked up now, because the dynamic loader is not safe to use between fork and exec.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


class SupervisionError(Exception):
    """A child cannot be kept running. The text is one sentence for the user."""


def supervise(
    commands: Mapping[str, Sequence[str]],
    *,
    when_started: Callable[[], bool] | None = None,
    every_second: Callable[[], object] = lambda: None,
) -> None:
    """Run the named commands until SIGINT, SIGTERM or SIGHUP. Call it from the main thread.

    `when_started` is polled until it returns True. Until then, a child's exit is an error;
    afterwards the child is restarted. `every_second` is called about that often.
    """
    children: list[_Child] = []
    with _collecting_signals() as signals:
        try:
            for name, command in commands.items():
                children.append(_Child(name, command))
            next_call_at = time.monotonic()
            while not signals:
                if time.monotonic() >= next_call_at:
                    every_second()
                    next_call_at = time.monotonic() + INTERVAL_SECONDS
                for child in children:
                    child.keep_running(may_restart=when_started is None)
                if when_started and when_started():
                    when_started = None
                time.sleep(POLL_SECONDS)
        finally:
            _stop(children, signals)


def die_with_parent() -> None:
    """As a `preexec_fn`, have Linux send SIGTERM when the thread that started the child ends."""
    if _prctl:
        # Until exec, the parent's handler is still in place and would swallow the signal.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))


class _Child:
    def __init__(self, name: str, command: Sequence[str]) -> None:
        self.name = name
        self.command = command
        self.quick_exits = 0
        self._start()

    def keep_running(self, *, may_restart: bool) -> None:
        if self.restart_at is not None:
            if time.monotonic() >= self.restart_at:
                self._start()
        elif self.process.poll() is not None:
            self.kill()
            self._plan_restart(may_restart=may_restart)

    def kill(self) -> None:
        """End the process and whatever it left in its group."""
        # While a restart is due the group is gone, and its id may be someone else's.
        if self.restart_at is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _start(self) -> None:
        try:
            # In a session of its own, a child gets one SIGTERM from us and not Ctrl-C as well.
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        except OSError as error:
            raise SupervisionError(
                f"The {self.name} process could not be started: {error.strerror}."
            ) from error
        self.started_at = time.monotonic()
        self.restart_at: float | None = None

    def _plan_restart(self, *, may_restart: bool) -> None:
        status = self.process.returncode
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        ended = f"The {self.name} process {how}"
        if not may_restart:
            raise SupervisionError(f"{ended} during start-up.")
        now = time.monotonic()
        self.quick_exits = self.quick_exits + 1 if now - self.started_at < QUICK_EXIT_SECONDS else 0
        if self.quick_exits >= MAX_QUICK_EXITS:
            raise SupervisionError(f"{ended}, and has failed {self.quick_exits} times in a row.")
        back_off = FIRST_BACK_OFF_SECONDS * 2 ** max(self.quick_exits - 1, 0)
        logger.warning("%s; restarting it in %g s.", ended, back_off)
        self.restart_at = now + back_off


def _stop(children: Sequence[_Child], signals: Sequence[int]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        while child.process.poll() is None:
            if signal.SIGINT in signals[1:] or time.monotonic() > deadline:
                logger.warning("The %s process has not stopped; killing it.", child.name)
                break
            time.sleep(POLL_SECONDS)
        child.kill()


@contextmanager
def _collecting_signals() -> Iterator[list[int]]:
    received: list[int] = []
    wanted = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, the user has asked that a hang-up change nothing.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        wanted.append(signal.SIGHUP)
    previous = {each: signal.signal(each, lambda got, _: received.append(got)) for each in wanted}
    try:
        yield received
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
