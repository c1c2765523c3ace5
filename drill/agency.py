"""Setting up the agency and its payer, in the way that the manual describes."""

import asyncio
import base64
import csv
import random
import re
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from urllib.parse import urlsplit

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from drill.desk import Desk
from drill.evidence import Evidence
from drill.installation import Installation
from drill.providers import SEND_SECONDS, Providers

OFFICES = [
    {"code": "STATE", "name": "State", "level": "state", "parent": ""},
    {"code": "REGION", "name": "Region", "level": "regional", "parent": "STATE"},
    {"code": "COUNTY", "name": "County", "level": "county", "parent": "REGION"},
]
STAFF = {
    "caseworker": ("caseworker", "COUNTY"),
    "supervisor": ("supervisor", "REGION"),
    "supervisor2": ("supervisor", "REGION"),
    "finance": ("finance", "STATE"),
    "release": ("release", "STATE"),
    "admin": ("administrator", "STATE"),
}
CLIENTS = {"HOLD": ["hold.create"], "BIND": ["hold.bind", "hold.settle"]}
MONTHS_TO_PAY = 3
REHEARSAL_SECONDS = 60


def today() -> date:
    return datetime.now(UTC).date()


@dataclass
class Setting:
    evidence: Evidence
    chance: random.Random
    stack: AsyncExitStack

    async def open_payer(self, payer: Installation) -> dict[str, str]:
        """Gives the settings by which the agency knows it."""
        await _install(payer, {"admin": STAFF["admin"]})
        payer.start("web")
        admin = await self.desk(payer, "admin")
        page = await admin.do("organization.add", name="The agency", code="agency")
        organization = int(page.find(r"/do/client.register/(\d+)/"))
        settings = {"WORKBENCH_PAYER_ORGANIZATION": "agency"}
        for name, scopes in CLIENTS.items():
            private, public = _new_key()
            answers = {"scopes": scopes, "public_key": public, "calls_a_minute": 100_000}
            page = await admin.do("client.register", organization, name=name.lower(), **answers)
            settings[f"WORKBENCH_PAYER_{name}_CLIENT"] = name.lower()
            settings[f"WORKBENCH_PAYER_{name}_KEY"] = private
        return settings | {"WORKBENCH_PAYER_ID": page.find(r"(urn:workbench:\w+)")}

    async def fill(self, agency: Installation, agreements: int) -> None:
        await _install(agency, STAFF)
        first_month = (today().replace(day=1) - timedelta(days=28 * MONTHS_TO_PAY)).strftime(
            "%Y-%m"
        )
        rows = map(self.agreement, range(1, agreements + 1))
        await _import(agency, "agreements", rows, "--payable-from", first_month)

    async def open_agency(self, agency: Installation, providers: Providers) -> dict[str, Desk]:
        agency.settings |= {
            "EMAIL_URL": f"smtp://127.0.0.1:{providers.mail_port}",
            "WORKBENCH_PAYER_URL": f"http://127.0.0.1:{providers.http_port}",
            "WORKBENCH_WEBHOOK_PARTNER_URL": f"http://127.0.0.1:{providers.http_port}/events",
            "WORKBENCH_WEBHOOK_PARTNER_SECRET": "whsec_"
            + base64.b64encode(self.chance.randbytes(32)).decode(),
            "WORKBENCH_WEBHOOK_PARTNER_TEST": "true",
            "WORKBENCH_SEND_SECONDS": str(SEND_SECONDS),
        }
        for role in ("web", "web", "worker", "worker"):
            agency.start(role)
        signed_in = await asyncio.gather(*(self.desk(agency, name) for name in STAFF))
        desks = dict(zip(STAFF, signed_in, strict=True))
        await _go_live(desks["supervisor"], desks["admin"])
        return desks

    async def desk(self, installation: Installation, username: str) -> Desk:
        desk = Desk(username, installation.urls, self.evidence, self.chance)
        self.stack.push_async_callback(desk.session.close)
        (link,) = re.findall(r"http\S+", await installation.run("invite", username))
        await desk.sign_in(urlsplit(link).path)
        return desk

    def agreement(self, number: int) -> dict[str, object]:
        return {
            "reference": f"D-{number}",
            "subject": f"Child {number}",
            "programme": "relative-rate",
            "office": "COUNTY",
            "caseworker": "caseworker",
            "status": "active",
            "start_date": today() - timedelta(days=400),
            "monthly_amount": self.chance.randrange(400, 900),
            "renewal_due": today() + timedelta(days=self.chance.randrange(90, 300)),
            "recipient": f"Caregiver {number}",
            "payee_id": f"P-{number}",
            "channel": "email",
            "address": f"caregiver{number}@example.org",
            "consent": "yes",
        }


async def _go_live(supervisor: Desk, admin: Desk) -> None:
    """Rehearse email with one caregiver, then take it live. The partner is a test endpoint."""
    recipient = (await supervisor.read("/recipients/")).records[0]
    page = await supervisor.do("recipient.mark_test", recipient)
    agreement = int(page.find(r'href="/agreements/(\d+)/"'))
    await supervisor.do("agreement.amend", agreement, monthly_amount=900, on=today().isoformat())
    email = int((await admin.read("/deliveries/")).find(r"/do/channel.go_live/(\d+)/"))
    async with asyncio.timeout(REHEARSAL_SECONDS):
        while not await admin.open("channel.go_live", email):
            await asyncio.sleep(0.2)
    await admin.do("channel.go_live", email, reason="A drill.")
    await supervisor.do("recipient.unmark_test", recipient)


async def _install(installation: Installation, staff: Mapping[str, tuple[str, str]]) -> None:
    await installation.run("init", "--time-zone", "UTC", "--currency", "USD")
    await _import(installation, "offices", OFFICES)
    grants = (
        {"username": name, "name": name, "email": f"{name}@example.org", "role": r, "office": o}
        for name, (r, o) in staff.items()
    )
    await _import(installation, "staff", grants)


async def _import(
    installation: Installation, kind: str, rows: Iterable[Mapping[str, object]], *options: str
) -> None:
    path, table = installation.directory / f"{kind}.csv", list(rows)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    await installation.run("import", kind, path, *options)


def _new_key() -> tuple[str, str]:
    key, form = Ed25519PrivateKey.generate(), pem.Encoding.PEM
    private = key.private_bytes(form, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    public = key.public_key().public_bytes(form, pem.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()
