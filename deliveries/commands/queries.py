from collections.abc import Sequence
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet

from deliveries.commands.codes import UNRESOLVED, Finding, Outcome, Stage, State
from deliveries.commands.models import Admission, Block, Command, open_command
from workbench.authority.standing import Standing


def unresolved() -> QuerySet[Admission]:
    return Admission.objects.filter(stage__in=UNRESOLVED)


def kinds_of_block(case: str) -> list[Q]:
    """The two ways in which a row's `month`, of the case in this field, can await a command."""
    its = {"case": OuterRef(case), "month": OuterRef("month")}
    return [Q(Exists(unresolved().filter(**its))), Q(Exists(Block.objects.filter(**its)))]


def blocked_months(case_ids: Sequence[int]) -> set[tuple[int, date]]:
    admitted = unresolved().filter(case__in=case_ids).values_list("case", "month")
    return set(admitted.union(Block.objects.filter(case__in=case_ids).values_list("case", "month")))


def in_flight() -> int:
    return Command.objects.filter(state=State.SENDING).count()


def denials() -> QuerySet[Command]:
    """The payer turned the service itself away. While there is one, nothing is sent."""
    return Command.objects.filter(
        state=State.BLOCKED, outcome=Outcome.DENIED, status__in=(401, 403), admission__isnull=False
    )


def month_is_blocked() -> Exists:
    return Exists(Block.objects.filter(case=OuterRef("case"), month=OuterRef("month")))


def rivalled() -> Q:
    """Admissions whose `open` command is a bind that waits, since another may have paid."""
    return Q(month_is_blocked(), stage=Stage.BINDING, open__state=State.WAITING)


def stuck() -> Q:
    """Admissions whose `open` command needs a person."""
    reasons = Q(open__state=State.BLOCKED) | Q(finding=Finding.QUARANTINE) | rivalled()
    return Q(stage__in=UNRESOLVED) & reasons


def blockers(standing: Standing) -> QuerySet[Admission]:
    return Admission.visible_to(standing).alias(open=open_command()).filter(stuck())
