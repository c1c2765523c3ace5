"""The worker's loop for commands. Any number may run, since each attempt is claimed first."""

import asyncio
from datetime import timedelta

from django.conf import settings
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState as Delivery
from deliveries.payer import attempts, replies, stages
from deliveries.payer.codes import AttemptOutcome
from deliveries.payer.config import Payer, configured_payer
from deliveries.payer.models import Command
from deliveries.payer.replies import AttemptResult
from deliveries.sending.loop import POLL_SECONDS, WorkerLoop, now
from deliveries.transports.http import Host, HttpConnection, Reply

AT_ONCE = 32
# Answers that arrive this close together share their transactions.
GATHER_SECONDS = 0.05
LEASE_MARGIN_SECONDS = 2
# After this many failures in a row the payer is taken to be down, and is tried one at a time.
FAILURES_TO_REST = 8
LONGEST_REST_SECONDS = 30
ELSEWHERE = AttemptResult(
    AttemptOutcome.DENIED,
    gettext_noop("Not sent: the settings no longer name its payer and client."),
)


class CommandSender(WorkerLoop):
    def __init__(self) -> None:
        super().__init__()
        self.payer = configured_payer()
        self.host = Host(self.payer.url if self.payer else "")
        self.idle_lines: list[HttpConnection] = []
        self.calls: set[asyncio.Task[None]] = set()
        self.answers: dict[attempts.Try, AttemptResult] = {}
        self.failures = self.rests = 0
        self.reap_due = self.rest_ends = self.quiet_ends = 0.0

    @property
    def is_done(self) -> bool:
        return self.stopping and not self.calls and not self.answers

    async def run(self) -> None:
        await super().run()
        for line in self.idle_lines:
            await line.close()

    async def turn(self) -> float:
        await self.record()
        if now() >= self.reap_due:
            self.reap_due = now() + POLL_SECONDS
            await self.in_thread(attempts.end_expired_leases)
        if self.payer is None or self.stopping:
            return POLL_SECONDS
        advanced = await self.in_thread(stages.advance, self.payer)
        await self.start_calls(self.payer)
        await asyncio.sleep(GATHER_SECONDS)
        return 0 if advanced == stages.AT_ONCE else POLL_SECONDS

    async def record(self) -> None:
        if answers := dict(self.answers):
            # A worker that must stop does not wait for the database: a replay brings these again.
            if self.stopping:
                self.answers.clear()
            await self.in_thread(attempts.finish, answers)
            self.answers = {key: each for key, each in self.answers.items() if key not in answers}

    async def start_calls(self, payer: Payer) -> None:
        is_down = self.failures >= FAILURES_TO_REST
        room = (1 if is_down else AT_ONCE) - len(self.calls)
        if room <= 0 or now() < self.quiet_ends or (is_down and now() < self.rest_ends):
            return
        # Counted from before the claim, so that no call outlives its lease.
        deadline = now() + settings.SEND_SECONDS
        lease = timedelta(seconds=settings.SEND_SECONDS + LEASE_MARGIN_SECONDS)
        for command in await self.in_thread(attempts.claim, room, lease=lease):
            call = asyncio.create_task(self.attempt(command, payer, deadline))
            self.calls.add(call)
            call.add_done_callback(self.calls.discard)
            call.add_done_callback(lambda _call: self.wakeup.set())
            if is_down:
                self.rests += 1
                self.rest_ends = now() + attempts.backoff(self.rests, LONGEST_REST_SECONDS)

    async def attempt(self, command: Command, payer: Payer, deadline: float) -> None:
        line = self.idle_lines.pop() if self.idle_lines else HttpConnection(self.host)
        try:
            answer = await send(command, payer, line, deadline=deadline)
        finally:
            self.idle_lines.append(line)
        self.answers[command.pk, command.tries] = answer
        if answer.outcome == AttemptOutcome.UNAVAILABLE:
            # A rate limit or a pause is about the caller, so the other commands wait too.
            asked = min(answer.retry_after, attempts.LONGEST_WAIT_SECONDS)
            self.quiet_ends = max(self.quiet_ends, now() + asked)
        if answer.is_open:
            self.failures += 1
        else:
            self.failures, self.rests, self.rest_ends = 0, 0, 0.0


async def send(
    command: Command, payer: Payer, line: HttpConnection, *, deadline: float
) -> AttemptResult:
    """One request, with no retry and no redirect. Its credential lives only in this call."""
    if command.payer != payer.audience or command.client not in payer.private_keys:
        return ELSEWHERE
    credential = payer.credential(command.client)
    reply = await line.post(
        payer.address(command.path),
        command.body.encode(),
        deadline=deadline,
        headers=command.saved_headers | credential,
    )
    if isinstance(reply, Reply):
        answer, token = replies.read(command, reply), credential["Authorization"].split()[-1]
        return answer._replace(reply=answer.reply.replace(token, "[hidden]"))
    never_left = reply.state == Delivery.REFUSED
    return AttemptResult(
        AttemptOutcome.UNAVAILABLE if never_left else AttemptOutcome.AMBIGUOUS, reply.reply
    )
