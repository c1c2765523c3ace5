"""A second installation, set up from nothing with keys of its own, which knows the two clients."""

import json
import secrets
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import psycopg

from tests.support.database import TEMPLATE
from tests.support.payer import KEYS
from tests.support.processes import ROOT

SET_UP = """
import django, json, sys
django.setup()
from tests.support import cast, payer
cast.install()
payer.register_clients(json.load(sys.stdin))
print(payer.audience())
"""


@dataclass
class OtherPayer:
    environment: dict  # For its processes.
    audience: str

    def connect(self):
        return psycopg.connect(self.environment["DATABASE_URL"])


@contextmanager
def installed(processes):
    ours = processes.environment["DATABASE_URL"]
    own = {
        "DATABASE_URL": ours.replace(f"{urlsplit(ours).path}?", "/payer?"),
        "WORKBENCH_DATA": processes.environment["WORKBENCH_DATA"] + "-of-payer",
        "WORKBENCH_SECRET_KEY": secrets.token_urlsafe(48),
        "WORKBENCH_JOURNAL_KEY": secrets.token_urlsafe(48),
    }
    with psycopg.connect(ours, dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE payer TEMPLATE {TEMPLATE}")
        try:
            audience = subprocess.check_output(
                [sys.executable, "-c", SET_UP],
                input=json.dumps(KEYS),
                env=processes.environment | own,
                cwd=ROOT,
                text=True,
            )
            yield OtherPayer(own, audience.strip())
        finally:
            server.execute("DROP DATABASE payer WITH (FORCE)")
