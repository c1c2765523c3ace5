"""Runs `workbench` in a process that is forked with its modules loaded, which saves a second."""

import multiprocessing
import os
import subprocess
import sys

from django.conf import settings
from django.db import connections
from django.utils.functional import empty

from workbench.runtime.cli import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preload"])


class Forked:
    """A running command, with the methods of `subprocess.Popen` that tests use."""

    def __init__(self, arguments, *, env, cwd, streams):
        """`streams` are the paths of its standard input, output and error."""
        self.args = arguments
        self._process = _context.Process(target=_run, args=(arguments, env, cwd, streams))
        self._process.start()
        self.pid, self.terminate, self.kill = (
            self._process.pid,
            self._process.terminate,
            self._process.kill,
        )

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)


def _run(arguments, environment, directory, streams):
    modes = (os.O_RDONLY, *[os.O_WRONLY | os.O_CREAT | os.O_APPEND] * 2)
    for number, (path, mode) in enumerate(zip(streams, modes, strict=True)):
        os.dup2(os.open(path, mode, 0o600), number)
    sys.stdin = os.fdopen(0)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.path[0] = ["workbench", *arguments], str(directory)
    _forget_settings()
    main()


def _forget_settings():
    """Make Django read the settings again, from this process's own environment."""
    del sys.modules["workbench.config.settings"]
    settings._wrapped = empty
    vars(connections).clear()
    connections.__init__()
