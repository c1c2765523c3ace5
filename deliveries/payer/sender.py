"""The worker's loop that sends commands. Any number may run, since each claims its commands."""

import asyncio
from datetime import timedelta
from uuid import UUID

import aiohttp
from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState as Delivery
from deliveries.payer import attempts, stages
from deliveries.payer.attempts import AttemptResult
from deliveries.payer.codes import AttemptOutcome
from deliveries.payer.config import Payer, configured_payer
from deliveries.payer.models import Command
from deliveries.payer.queries import unresolved
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import evidence_path
from deliveries.sending.loop import POLL_SECONDS, WorkerLoop, now
from deliveries.transports.contract import CONNECT_SECONDS, Unreachable
from deliveries.transports.http import Host, HttpConnection, Reply

MAX_CALLS = 32
# Results that arrive this close together share their transactions.
GATHER_SECONDS = 0.05
LEASE_MARGIN_SECONDS = 2
# After this many failures in a row the payer is taken to be down, and is tried one at a time.
FAILURES_UNTIL_DOWN = 8
MAX_TRIAL_SECONDS = 30
PAYER_CHANGED = AttemptResult(
    AttemptOutcome.DENIED,
    gettext_noop("Not sent: the settings no longer name its payer and client."),
)


class CommandSender(WorkerLoop):
    def __init__(self) -> None:
        super().__init__()
        self.payer = configured_payer()
        self.host = Host(self.payer.url if self.payer else "")
        self.idle_connections: list[HttpConnection] = []
        self.calls: set[asyncio.Task[None]] = set()
        self.results: dict[attempts.AttemptId, AttemptResult] = {}
        self.failures = self.trials = 0
        self.lease_check_at = self.next_trial_at = self.resume_at = 0.0

    @property
    def is_done(self) -> bool:
        return self.stopping and not self.calls and not self.results

    async def run(self) -> None:
        await super().run()
        for connection in self.idle_connections:
            await connection.close()

    async def run_once(self) -> float:
        await self.record_results()
        if now() >= self.lease_check_at:
            self.lease_check_at = now() + POLL_SECONDS
            await self.in_thread(attempts.end_expired_leases)
        if self.payer is None or self.stopping:
            return POLL_SECONDS
        advanced = await self.in_thread(stages.advance, self.payer)
        await self.start_calls(self.payer)
        await asyncio.sleep(GATHER_SECONDS)
        return 0 if advanced == stages.BATCH_SIZE else POLL_SECONDS

    async def record_results(self) -> None:
        if results := dict(self.results):
            # A worker that must stop does not wait for the database: a replay brings these again.
            if self.stopping:
                self.results.clear()
            await self.in_thread(attempts.finish, results)
            self.results = {key: each for key, each in self.results.items() if key not in results}

    async def start_calls(self, payer: Payer) -> None:
        is_down = self.failures >= FAILURES_UNTIL_DOWN
        free_slots = (1 if is_down else MAX_CALLS) - len(self.calls)
        if free_slots <= 0 or now() < self.resume_at or (is_down and now() < self.next_trial_at):
            return
        # Counted from before the claim, so that no call outlives its lease.
        deadline = now() + settings.SEND_SECONDS
        lease = timedelta(seconds=settings.SEND_SECONDS + LEASE_MARGIN_SECONDS)
        for command in await self.in_thread(attempts.claim, free_slots, lease=lease):
            call = asyncio.create_task(self.attempt(command, payer, deadline))
            self.calls.add(call)
            call.add_done_callback(self.calls.discard)
            call.add_done_callback(lambda _call: self.wakeup.set())
            if is_down:
                self.trials += 1
                self.next_trial_at = now() + attempts.backoff(self.trials, MAX_TRIAL_SECONDS)

    async def attempt(self, command: Command, payer: Payer, deadline: float) -> None:
        connection = (
            self.idle_connections.pop() if self.idle_connections else HttpConnection(self.host)
        )
        try:
            result = await send(command, payer, connection, deadline=deadline)
        finally:
            self.idle_connections.append(connection)
        self.results[command.pk, command.tries] = result
        if result.outcome == AttemptOutcome.UNAVAILABLE:
            # A rate limit or a pause is about the caller, so the other commands wait too.
            wait = min(result.retry_after, attempts.LONGEST_WAIT_SECONDS)
            self.resume_at = max(self.resume_at, now() + wait)
        if result.should_retry:
            self.failures += 1
        else:
            self.failures, self.trials, self.next_trial_at = 0, 0, 0.0


async def send(
    command: Command, payer: Payer, connection: HttpConnection, *, deadline: float
) -> AttemptResult:
    """Send one request, with no retry and no redirect. Its credential is never stored."""
    if command.payer != payer.audience or command.client not in payer.private_keys:
        return PAYER_CHANGED
    credential = payer.credential(command.client)
    reply = await connection.post(
        payer.address(command.path),
        command.body.encode(),
        deadline=deadline,
        headers=command.saved_headers | credential,
    )
    if isinstance(reply, Reply):
        result, token = attempts.read_reply(command, reply), credential["Authorization"].split()[-1]
        return result._replace(reply=result.reply.replace(token, "[hidden]"))
    never_left = reply.state == Delivery.REFUSED
    return AttemptResult(
        AttemptOutcome.UNAVAILABLE if never_left else AttemptOutcome.AMBIGUOUS, reply.reply
    )


def probe() -> list[tuple[bool, str]]:
    """Return preflight's checks of the payer: whether each passed, and a sentence about it."""
    if payer := configured_payer():
        return asyncio.run(_probe(payer))
    if unresolved().exists():
        return [(False, _("No payer is set up, but some payer transfers are unfinished."))]
    return [(True, _("No payer is set up, so payments are released as files."))]


async def _probe(payer: Payer) -> list[tuple[bool, str]]:
    connection = HttpConnection(Host(payer.url))
    try:
        await connection.get_ready()
        return [await _check_client(client, payer, connection) for client in payer.private_keys]
    except Unreachable as error:
        return [(False, _("The payer cannot be reached. %s") % error)]
    except (aiohttp.ClientError, OSError):
        return [(False, _("The payer at %s did not answer.") % connection.host)]
    finally:
        await connection.close()


async def _check_client(client: str, payer: Payer, connection: HttpConnection) -> tuple[bool, str]:
    """Ask for a hold that cannot exist. Only a known client gets any answer but 401."""
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        connection.session.get(
            payer.address(evidence_path(UUID(int=0))),
            headers=payer.credential(client),
            allow_redirects=False,
        ) as response,
    ):
        kind = ProblemKind.of(await response.read())
    words = {"host": connection.host, "client": client, "status": response.status}
    if kind in (ProblemKind.FORBIDDEN, ProblemKind.NOT_FOUND):
        return True, _("The payer at %(host)s knows the client %(client)s.") % words
    return False, _(
        "The payer at %(host)s answered %(status)d to the client %(client)s. Check the URL, the "
        "payer's id, and the client's name and key."
    ) % words
