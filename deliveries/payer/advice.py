"""What to do about a blocker. The lists and an admission's page say the same."""

from django.db.models import Case, Q, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import AttemptOutcome, CommandState, PendingClass
from deliveries.payer.queries import rivalled
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation


class Advice(TextChoices):
    QUARANTINE = "quarantine", _("Release staff put it in quarantine. Ask them to classify it")
    RIVAL = "rival", _("An older command may have paid its month. Have it classified, or settle")
    FAULT = "fault", _("Its next step failed here. Have the host read the log, then send it again")
    SETTINGS = "settings", _("Have the host restore its payer and client, then send it again")
    RESTORE = "restore", _("Ask the payer to restore this workbench's access, then send it again")
    TAKEN = "taken", _("The payer has another hold for this. Ask if it was paid, then close this")
    SETTLE = "settle", _("Ask the payer to settle it")
    MEND = "mend", _("Show the payer's operator its last reply, then send it again")
    ASK = "ask", _("Show the payer's operator its last reply, then send it again or close this")


def _open(**facts: object) -> Q:
    return Q(**{f"open__{name}": value for name, value in facts.items()})


def _told(kind: ProblemKind) -> Q:
    return _open(reply__startswith=f"{kind.slug}:")


ADVICE = Case(
    When(finding=PendingClass.QUARANTINE, then=Value(Advice.QUARANTINE.value)),
    When(rivalled(), then=Value(Advice.RIVAL.value)),
    When(Q(open__id=None) | ~_open(state=CommandState.BLOCKED), then=Value("")),
    *(
        When(condition, then=Value(advice.value))
        for advice, condition in {
            Advice.SETTINGS: _open(outcome=AttemptOutcome.DENIED, status=None),
            Advice.RESTORE: _open(outcome=AttemptOutcome.DENIED),
            Advice.FAULT: ~_open(outcome=AttemptOutcome.CONFLICT),
            Advice.TAKEN: _told(ProblemKind.REFERENCE_TAKEN) | _told(ProblemKind.ALREADY_BOUND),
            Advice.SETTLE: _open(operation=Operation.BIND.value),
            Advice.MEND: _open(operation=Operation.SETTLE.value),
        }.items()
    ),
    default=Value(Advice.ASK.value),
)
