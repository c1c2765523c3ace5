from collections.abc import Sequence
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from deliveries.payer.codes import (
    OPEN,
    UNRESOLVED,
    AttemptOutcome,
    CommandState,
    PendingClass,
    Stage,
)
from deliveries.payer.models import Admission, Attempt, Block, Command, open_command
from workbench.authority.access import AccessContext

UNANSWERED = Command.objects.filter(
    state__in=OPEN, outcome__in=(AttemptOutcome.UNAVAILABLE, AttemptOutcome.AMBIGUOUS)
)


def unresolved() -> QuerySet[Admission]:
    return Admission.objects.filter(stage__in=UNRESOLVED)


def month_block_conditions(case: str) -> list[Q]:
    """The two ways in which a row's `month`, of the case in this field, can await a command."""
    its = {"case": OuterRef(case), "month": OuterRef("month")}
    return [Q(Exists(unresolved().filter(**its))), Q(Exists(Block.objects.filter(**its)))]


def blocked_months(case_ids: Sequence[int]) -> set[tuple[int, date]]:
    admitted = unresolved().filter(case__in=case_ids).values_list("case", "month")
    return set(admitted.union(Block.objects.filter(case__in=case_ids).values_list("case", "month")))


def in_flight() -> int:
    return Command.objects.filter(state=CommandState.SENDING).count()


def denials() -> QuerySet[Command]:
    """The payer turned the service itself away. While there is one, nothing is sent."""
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
    its_own = UNANSWERED.filter(admission=OuterRef("pk"))
    return Q(stage__in=UNRESOLVED) & (Q(Exists(failures())) | Q(Exists(its_own)))


def month_is_blocked() -> Exists:
    return Exists(Block.objects.filter(case=OuterRef("case"), month=OuterRef("month")))


def rivalled() -> Q:
    """Admissions whose `open` command is a bind that waits, since another may have paid."""
    return Q(month_is_blocked(), stage=Stage.BINDING, open__state=CommandState.WAITING)


def stuck() -> Q:
    """Admissions whose `open` command needs a person."""
    reasons = Q(open__state=CommandState.BLOCKED) | Q(finding=PendingClass.QUARANTINE) | rivalled()
    return Q(stage__in=UNRESOLVED) & reasons


def blockers(access: AccessContext) -> QuerySet[Admission]:
    return Admission.visible_to(access).alias(open=open_command()).filter(stuck())
