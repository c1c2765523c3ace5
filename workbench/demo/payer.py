"""The demo is its own payer: some of last month's payments go to its API, and one is left fenced.

Seeding only admits them. The worker sends them once the demo is serving.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.conf import settings
from django.test import Client as Caller
from django.test import override_settings

from deliveries.clients.authentication import audience
from deliveries.clients.models import DEFAULT_CALLS_A_MINUTE, Client, Organization
from deliveries.payer import attempts, stages
from deliveries.payer.config import Payer
from deliveries.payer.models import Command
from deliveries.protocol import tokens
from deliveries.protocol.wire import Operation, Scope, command_headers
from deliveries.transports.http import Reply
from reviews.payments import queries
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.clock import add_months
from workbench.authority.models import Person
from workbench.config import environment
from workbench.demo.acting import act, person

ORGANIZATION, HOLDER, BINDER = "demo", "demo-holder", "demo-binder"
SCOPES = {HOLDER: [Scope.CREATE], BINDER: [Scope.BIND, Scope.SETTLE]}
# The rest of the month is left for whoever signs in as finance.
RELEASED = 4


def variables(url: str) -> dict[str, str]:
    """For the demo's processes. They replace any that name a real payer."""
    return {
        "WORKBENCH_PAYER_URL": url,
        "WORKBENCH_PAYER_ID": audience(),
        "WORKBENCH_PAYER_ORGANIZATION": ORGANIZATION,
        "WORKBENCH_PAYER_HOLD_CLIENT": HOLDER,
        "WORKBENCH_PAYER_HOLD_KEY": str(environment.key_path(HOLDER)),
        "WORKBENCH_PAYER_BIND_CLIENT": BINDER,
        "WORKBENCH_PAYER_BIND_KEY": str(environment.key_path(BINDER)),
    }


def seed() -> None:
    keys = {name: _register(name) for name in SCOPES}
    payer = Payer(settings.WORKBENCH_URL, audience(), ORGANIZATION, HOLDER, BINDER, keys)
    finance = person("finance")
    access = AccessContext.of(Actor.of(finance))
    last_month = add_months(access.today.replace(day=1), -1)
    ready = queries.ready(access).filter(month=last_month, agreement__case__office__code="ALDER")
    with override_settings(PAYER=vars(payer)):
        for index, payment in enumerate(ready.order_by("pk")[:RELEASED]):
            act(finance, "payment.release", payment)
            if index == 0:
                _leave_fenced(payer)


def _register(name: str) -> str:
    key, path = tokens.new_private_key(), environment.key_path(name)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(key)
    register(
        person("admin"),
        name=name,
        organization=ORGANIZATION,
        scopes=SCOPES[name],
        public_key=tokens.public_half(key),
    )
    return key


def _leave_fenced(payer: Payer) -> None:
    """Hold and fence it, then spend its bind's key on something else, as a faulty program might."""
    (hold,) = attempts.claim(1, lease=timedelta(minutes=1))
    reply = _post(hold.path, hold.body, hold.saved_headers | payer.credential(HOLDER))
    attempts.finish({(hold.pk, hold.tries): attempts.read_reply(hold, reply)})
    stages.advance(payer)
    bind = Command.objects.get(operation=Operation.BIND)
    headers = command_headers(bind.key) | payer.credential(BINDER)
    _post(bind.path.replace("/bind", "/settle"), '{"intent": "another-program"}', headers)


def _post(path: str, body: str, headers: Mapping[str, str]) -> Reply:
    """Nothing is listening yet, so this goes straight to the handler."""
    caller = Caller(headers={"Host": "localhost"})
    response = caller.post(path, body, "application/json", secure=True, headers=headers)
    return Reply(response.status_code, {}, response.content)


def register(
    administrator: Person,
    *,
    name: str,
    organization: str,
    scopes: Iterable[str],
    public_key: str,
    calls_a_minute: int = DEFAULT_CALLS_A_MINUTE,
) -> Client:
    """Register a client under the organization with this code, which is added if it is new."""
    known = Organization.objects.filter(code=organization)
    if not known.exists():
        title = organization.replace("-", " ").capitalize()
        act(administrator, "organization.add", code=organization, name=title)
    act(
        administrator,
        "client.register",
        known.get(),
        name=name,
        scopes=[str(scope) for scope in scopes],
        public_key=public_key,
        calls_a_minute=calls_a_minute,
    )
    return Client.objects.get(name=name)
