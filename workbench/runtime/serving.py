"""These functions run a web process and a worker together."""

import errno
import logging
import os
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from workbench.config import environment
from workbench.runtime import cluster
from workbench.runtime.postgres_programs import ClusterError
from workbench.runtime.supervision import supervise

LOOPBACK = "127.0.0.1"
LOOPBACK_OF = {"": LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}

logger = logging.getLogger(__name__)


def add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on (%(default)s)")
    add_port(parser)


def add_port(parser: ArgumentParser) -> None:
    public = urlsplit(settings.WORKBENCH_URL)
    default = public.port if public.scheme == "http" and public.port else environment.PORT
    parser.add_argument("--port", type=_port, default=default, help="the port (%(default)s)")


def public_url(host: str, port: int) -> str:
    """Return WORKBENCH_URL if it is set, or else the URL of this listener."""
    if os.environ.get("WORKBENCH_URL"):
        return environment.public_url()
    return local_url(host, port)


def local_url(host: str, port: int) -> str:
    host = LOOPBACK_OF.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = str(error.strerror).partition(" (")[0]
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise CommandError(
            f"Cannot listen on {host}:{port}: {why}. Try another {option}."
        ) from error


def serve(host: str, port: int, *, announce: Callable[[], object]) -> None:
    """Run both processes until interrupted. `announce` is called once pages are being served."""
    listen(host, port).close()
    connection.close()
    os.environ["WORKBENCH_URL"] = public_url(host, port)
    workbench = [sys.executable, "-m", "workbench"]

    def when_started() -> bool:
        if started := _is_healthy(host, port):
            announce()
        return started

    supervise(
        {
            "web": [*workbench, "web", "--host", host, "--port", str(port)],
            "worker": [*workbench, "worker"],
        },
        when_started=when_started,
        every_second=_keep_database_running,
    )


def _keep_database_running() -> None:
    if os.environ.get("DATABASE_URL"):
        return
    try:
        if cluster.restart_if_stopped(settings.DATA_DIR):
            logger.warning("The database had stopped, and has been started again.")
    except ClusterError as error:
        logger.error("%s Trying again.", error)


def _is_healthy(host: str, port: int) -> bool:
    probe = HTTPConnection(LOOPBACK_OF.get(host, host), port, timeout=5)
    try:
        probe.request("GET", "/healthz", headers={"Host": "localhost"})
        return probe.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        probe.close()


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)
