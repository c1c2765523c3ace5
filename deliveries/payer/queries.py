from collections.abc import Sequence
from datetime import date

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, Value, When

from deliveries.payer import codes
from deliveries.payer.codes import AttemptOutcome, CommandState, PendingClass, Remedy, Stage
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Admission, Attempt, Block, Command, PendingCommand, open_command
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate

QUARANTINED = Q(finding=PendingClass.QUARANTINE)
UNANSWERED = Command.objects.filter(
    state__in=codes.OPEN, outcome__in=(AttemptOutcome.UNAVAILABLE, AttemptOutcome.AMBIGUOUS)
)


def unresolved() -> QuerySet[Admission]:
    return Admission.objects.filter(stage__in=codes.UNRESOLVED)


def month_block_conditions(case: str) -> list[Q]:
    """Return the two ways in which a row's `month` can be waiting for a command.

    `case` names the field that holds the id of the row's case.
    """
    same_month = {"case": OuterRef(case), "month": OuterRef("month")}
    return [
        Q(Exists(unresolved().filter(**same_month))),
        Q(Exists(Block.objects.filter(**same_month))),
    ]


def blocked_months(case_ids: Sequence[int]) -> set[tuple[int, date]]:
    """Return each case's id and month that has an unresolved admission or a block."""
    admitted = unresolved().filter(case__in=case_ids).values_list("case", "month")
    return set(admitted.union(Block.objects.filter(case__in=case_ids).values_list("case", "month")))


def in_flight() -> int:
    return Command.objects.filter(state=CommandState.SENDING).count()


def denials() -> QuerySet[Command]:
    """Return the commands whose client the payer denied. While there is one, nothing is sent."""
    return Command.objects.filter(
        state=CommandState.BLOCKED,
        outcome=AttemptOutcome.DENIED,
        status__in=(401, 403),
        admission__isnull=False,
    )


def failures() -> QuerySet[Command]:
    """Return the commands that show that nothing is getting through to the payer just now.

    While it is down a worker tries one command at a time, so the newest attempt speaks for all.
    """
    newest = Attempt.objects.exclude(ended_at=None).order_by("-pk").values("command")[:1]
    return UNANSWERED.filter(pk=Subquery(newest)) | denials()


def delayed() -> Q:
    """Match the admissions that wait because the payer is failing, for them or for everyone."""
    own_command = UNANSWERED.filter(admission=OuterRef("pk"))
    return Q(stage__in=codes.UNRESOLVED) & (Q(Exists(failures())) | Q(Exists(own_command)))


def month_is_blocked() -> Exists:
    return Exists(Block.objects.filter(case=OuterRef("case"), month=OuterRef("month")))


def bind_is_blocked() -> Q:
    """Match the admissions whose `open` bind waits because a legacy command may have paid."""
    return Q(month_is_blocked(), stage=Stage.BINDING, open__state=CommandState.WAITING)


def needs_a_person() -> Q:
    """Match the admissions that cannot go on until someone acts. It needs the `open` relation."""
    reasons = Q(open__state=CommandState.BLOCKED) | QUARANTINED | bind_is_blocked()
    return Q(stage__in=codes.UNRESOLVED) & reasons


def blockers(access: AccessContext) -> QuerySet[Admission]:
    return Admission.visible_to(access).alias(open=open_command()).filter(needs_a_person())


def sendable(commands: QuerySet[Command], gate: Gate) -> QuerySet[Command]:
    """Narrow the commands to those that the worker may go on with now.

    That leaves out those in quarantine, an unsent bind in a blocked month and, during a pause, all
    but those that a release owner authorized in that pause.
    """
    admission = Admission.objects.filter(pk=OuterRef("admission"))
    unsent_bind = Q(operation=Operation.BIND.value, state=CommandState.WAITING)
    commands = commands.filter(
        ~Exists(admission.filter(QUARANTINED)),
        ~unsent_bind | ~Exists(admission.filter(month_is_blocked())),
    )
    if not gate.paused:
        return commands
    return commands.filter(Q(named_in=gate.epoch) | Exists(admission.filter(named_in=gate.epoch)))


def remedy() -> Case:
    """Return an annotation of each admission's `Remedy`, or "" if it is not blocked."""
    is_denied = Q(open__outcome=AttemptOutcome.DENIED)
    is_taken = Q(open__reply__startswith=f"{ProblemKind.REFERENCE_TAKEN.slug}:")
    is_bound = Q(open__reply__startswith=f"{ProblemKind.ALREADY_BOUND.slug}:")
    first_match = [
        (QUARANTINED, Remedy.QUARANTINE),
        (bind_is_blocked(), Remedy.RIVAL),
        (Q(open__id=None) | ~Q(open__state=CommandState.BLOCKED), ""),
        (is_denied & Q(open__status=None), Remedy.SETTINGS),
        (is_denied, Remedy.RESTORE),
        (~Q(open__outcome=AttemptOutcome.CONFLICT), Remedy.FAULT),
        (is_taken | is_bound, Remedy.TAKEN),
        (Q(open__operation=Operation.BIND.value), Remedy.SETTLE),
        (Q(open__operation=Operation.SETTLE.value), Remedy.MEND),
    ]
    whens = (When(condition, then=Value(str(code))) for condition, code in first_match)
    return Case(*whens, default=Value(Remedy.ASK.value))


def pending() -> QuerySet[PendingCommand]:
    return PendingCommand.objects.filter(stage__in=codes.UNRESOLVED)


def unclassified(gate: Gate) -> Q:
    """Match the commands that still need a class in this pause.

    A quarantine lasts until it is lifted. Any other class holds only for its own pause.
    """
    return ~QUARANTINED & ~Q(classified_in=gate.epoch) if gate.paused else Q(pk__in=[])


def reconcilable() -> Q:
    """Match the commands whose payer and client the settings still name.

    Nothing else needs checking, since a command's key, body and actor cannot change.
    """
    if (payer := configured_payer()) is None:
        return Q(pk__in=[])
    unfinished = Command.objects.filter(admission=OuterRef("pk")).exclude(state=CommandState.DONE)
    return Q(Exists(unfinished.filter(payer=payer.audience, client__in=list(payer.private_keys))))


def is_reconcilable(command: PendingCommand) -> bool:
    return pending().filter(reconcilable(), pk=command.pk).exists()
