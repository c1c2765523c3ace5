"""Each promise yields a sentence for each time that it was broken."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from drill.checker.facts import DONE, Facts

# An answer after which the action may or may not have happened.
INCONCLUSIVE = (0, 503)
MAY_HAVE_GONE = ("audited", "unknown")
EXCEPTION = re.compile(r"^Traceback.*\n(?:[ \t].*\n)+(.*)", re.MULTILINE)
DATABASE_LOST = re.compile(
    r"[\w.]+\.(OperationalError|InterfaceError|AdminShutdown|PoolTimeout|ConnectorException)"
)


def no_stale_authority(facts: Facts) -> Iterator[str]:
    """Nobody acts on authority they no longer have, or on a record they did not see."""
    usernames = dict(facts.agency("SELECT id, username FROM authority_person"))
    revoked: set[str] = set()
    last_sent: dict[int, Any] = {}
    for action in facts.effects:
        if action.person in revoked:
            yield f"{action.name} took effect after their grant was revoked."
        if action.code == "grant.revoke":
            revoked.add(usernames[action.subject])
        elif action.code == "grant.add":
            revoked.discard(usernames[action.subject])
        elif action.case and not action.code.startswith("payment."):
            earlier = last_sent.setdefault(action.case, action)
            shows_the_case = not action.code.startswith("recipient.")
            if earlier is not action and shows_the_case and earlier.sent_at > action.opened_at:
                yield f"{action.name} took effect on a form opened before {earlier.name}."
            last_sent[action.case] = max(earlier, action, key=lambda each: each.sent_at)


def messages_at_most_once(facts: Facts) -> Iterator[str]:
    """A message is sent at most once. When the outcome cannot be known, the ledger says so."""
    rows = facts.agency(
        "SELECT id, message_id, address, state, predecessor_id FROM deliveries_delivery"
        " WHERE channel IN ('email', 'webhook') ORDER BY id"
    )
    calls = defaultdict(list)
    for call in facts.seen("message"):
        calls[call.id].append(call)
    first_issue: dict[int, int] = {}
    copies: Counter[int] = Counter()
    for row in rows:
        its = calls.pop(row.message_id, [])
        taken = [call for call in its if call.taken]
        first_issue[row.id] = first_issue.get(row.predecessor_id, row.id)
        copies[first_issue[row.id]] += len(taken)
        if len(its) > 1:
            yield f"Delivery {row.id} made {len(its)} calls."
        if any(call.to != row.address for call in its):
            yield f"Delivery {row.id} went to another address than its own."
        if taken and row.state not in MAY_HAVE_GONE:
            yield f"Delivery {row.id} arrived, but the ledger says that it is {row.state}."
        if not taken and row.state == "audited":
            yield f"Delivery {row.id} never arrived, but the ledger says that it did."
        if row.state in ("prepared", "sending", "delivered"):
            yield f"Delivery {row.id} is still {row.state}."
    yield from (f"Notice {pk} arrived {many} times." for pk, many in copies.items() if many > 1)
    yield from (f"Message {message_id} is in no ledger row." for message_id in calls)


def commands_take_effect_once(facts: Facts) -> Iterator[str]:
    """A command takes effect once, however late or often it is replayed."""
    for action in facts.actions:
        statuses = [status for status, _where in action.told]
        if len(action.entries) > 1:
            yield f"{action.name} took effect {len(action.entries)} times."
        if action.entries and not action.was_told_done:
            yield f"{action.name} took effect, but they were told {statuses}."
        if action.was_told_done and not set(statuses) <= {DONE, *INCONCLUSIVE, 404}:
            yield f"{action.name} was answered in two ways: {statuses}."
    decided = Counter(each.subject for each in facts.effects if each.code == "review.approve")
    yield from (f"Review {pk} was approved {n} times." for pk, n in decided.items() if n > 1)

    paid = Counter(
        facts.agency(
            "SELECT authority_case.reference || to_char(month, '/YYYY-MM'), payee_id, amount::text"
            " FROM payments_payment JOIN authority_case ON authority_case.id = agreement_id"
            " WHERE state = 'disbursed'"
        )
    )
    bound = Counter(
        facts.payer("SELECT reference, payee, amount FROM holds_hold WHERE state = 'bound'")
    )
    yield from (f"{tuple(each)} is disbursed, but the payer did not pay." for each in paid - bound)
    yield from (f"The payer paid {tuple(each)}, which is not disbursed." for each in bound - paid)
    months = Counter(reference for reference, _payee, _amount in bound.elements())
    yield from (f"{month} was paid {many} times." for month, many in months.items() if many > 1)
    for admission in facts.agency(
        "SELECT id, stage FROM commands_admission WHERE ended_at IS NULL"
    ):
        yield f"Admission {admission.id} is still {admission.stage}."


def a_pause_stops_every_writer(facts: Facts) -> Iterator[str]:
    """Once a pause is reported, no new work is written or sent. Reading goes on."""
    calls = [*facts.seen("message"), *facts.seen("command")]
    for number, pause in enumerate(facts.seen("pause"), start=1):
        if pause.before != pause.after:
            yield f"Rows changed in pause {number}, from {pause.before} to {pause.after}."
        if late := sum(pause.reported_at < call.at < pause.at for call in calls):
            yield f"Providers had {late} calls in pause {number}."
        for action in facts.effects:
            is_within = pause.reported_at < action.sent_at and action.at < pause.at
            if is_within and action.code != "grant.revoke":
                yield f"{action.name} took effect in pause {number}."
        if pause.read != 200:
            yield f"A page answered {pause.read} in pause {number}."


def all_history_is_kept(facts: Facts) -> Iterator[str]:
    """Every change is in the journal with its true actor, and tampering shows."""
    for action in facts.actions:
        if action.was_told_done and not action.entries:
            yield f"{action.name} was reported as done, but is not in the journal."
        if any(entry.username != action.person for entry in action.entries):
            yield f"{action.name} is in the journal under another name."
    approved = {action.subject for action in facts.effects if action.code == "review.approve"}
    completed = {pk for (pk,) in facts.agency("SELECT id FROM reviews_review WHERE outcome <> ''")}
    yield from (f"Review {pk} and its history disagree." for pk in approved ^ completed)
    for row in facts.agency(
        "SELECT id, state FROM deliveries_delivery AS row WHERE state IS DISTINCT FROM ("
        "  SELECT split_part(action, '.', 2) FROM journal_entry"
        "  WHERE subject_type = 'delivery' AND subject_id = row.id"
        "  AND action NOT LIKE '%late_reply' ORDER BY id DESC LIMIT 1)"
    ):
        yield f"Delivery {row.id} is {row.state}, which is not its last entry."
    (verify,) = facts.seen("verify")
    if not verify.passed:
        yield f"The journal does not verify: {verify.said}"


def nothing_fails_unexplained(facts: Facts) -> Iterator[str]:
    """No page answers 500, and no process logs a fault but the loss of its database."""
    yield from (f"{error.what}." for error in facts.seen("error"))
    for log in facts.directory.glob("*.log"):
        records = re.split(r"^\d{4}-\d\d-\d\d ", log.read_text(), flags=re.MULTILINE)
        raised = Counter(chain[-1] for each in records if (chain := EXCEPTION.findall(each)))
        for error, many in raised.items():
            if "deadlock" in error or not DATABASE_LOST.match(error):
                yield f"{log.name}, {many} times: {error}"


PROMISES = (
    no_stale_authority,
    messages_at_most_once,
    commands_take_effect_once,
    a_pause_stops_every_writer,
    all_history_is_kept,
    nothing_fails_unexplained,
)
