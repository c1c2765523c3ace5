"""This is the `workbench` command, and `manage.py`. It loads nothing slow until it must."""

import os
import signal
import sys
from pathlib import Path

USAGE = """\
Usage: workbench COMMAND [options]

  demo         Serve a synthetic agency to try
  init         Set up an installation, or migrate it after an upgrade
  invite       Print a one-time link to set a password
  reset_factor Remove someone's lost second factor
  serve        Run everything
  web          Run the pages alone
  worker       Run the sending and background work alone
  import       Import offices, staff, agreements, or an older system's claims or commands
  export       Print what was imported, as CSV
  pause        Stop every writer, and wait until nothing is in flight
  status       Say whether the workbench is open
  preflight    Check the installation before going live; it only reads
  sweep        List the sweep's candidates; it only reads
  verify       Check the journal, and records against it; it changes neither
  seal         Seal the journal now, and print the seal to keep
  fingerprint  Print the fingerprint of a command in a JSON file
  appoint      Give someone the release role, so that they can resume
  backup       Write the whole database to one file
  restore      Bring a backup back, paused until it is reconciled
  allow        After a restore, let people sign in before access is confirmed
  dbshell      Open psql on the database
  version      Print the workbench's version

`workbench COMMAND --help` lists a command's options. `workbench help` adds Django's own commands.\
"""


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(USAGE)
        return
    if arguments[0] in ("version", "--version"):
        from importlib.metadata import version

        print(version("operator-workbench"))
        return
    _keep_children_on_this_code()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, frame: sys.exit(128 + received))
    try:
        from workbench.runtime.launch import launch

        launch(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        sys.exit(
            f"Cannot use {error.filename}: {error.strerror}." if error.filename else str(error)
        )


def _keep_children_on_this_code() -> None:
    """Stop `python -m workbench` in a child from importing from the working directory first."""
    if Path(sys.path[0]) != Path(__file__).parents[2]:
        os.environ["PYTHONSAFEPATH"] = "1"
