"""These conditions require that the journal verifies, and shows that the pause was respected."""

from django.db.models import F, Func, TextField, Value
from django.utils.translation import gettext, gettext_noop, ngettext

from cutover.checks.results import ConditionContext, ConditionResult, not_started
from cutover.releases.journal_check import queries
from cutover.releases.journal_check.models import JournalRun
from cutover.releases.models import ReleaseKind
from workbench.authority.actions import ACTIONS
from workbench.authority.tokens import digest
from workbench.journal.models import Entry
from workbench.seals.verifying import verify
from workbench.ui import formats

# Reopening blocks sign-ins and delivery outcomes while it reads, so more is left to a worker.
MAX_UNCHECKED_ENTRIES = 50_000
# This uses a pattern because a forged entry could make a cast to JSON fail.
PROVED_ACTION = Func(
    F("detail"), Value('"proof":"([^"]*)"'), function="substring", output_field=TextField()
)


def only_allowed_actions(context: ConditionContext) -> ConditionResult:
    if (last_before := context.release.last_entry) is None:
        return not_started()
    since = Entry.objects.filter(pk__gt=last_before).annotate(proof=PROVED_ACTION).order_by("-pk")
    allowed = [code for code, action in ACTIONS.items() if action.allowed_during_pause]
    disallowed = since.exclude(action__in=allowed).exclude(proof__in=allowed)
    if not (count := disallowed.count()):
        text = gettext("Every entry since the pause began is of an admitted action.")
        return ConditionResult(True, text)
    text = ngettext(
        "%(many)d entry since the pause began is of an action that it does not admit: %(code)s.",
        "%(many)d entries since the pause began are of actions that it does not admit, such as "
        "%(code)s.",
        count,
    )
    text %= {"many": count, "code": disallowed.values_list("proof", flat=True)[0]}
    return ConditionResult(False, text, fault=f"unadmitted:{count}")


def verified(context: ConditionContext) -> ConditionResult:
    """Check the last background run and, when reopening, verify the entries made since."""
    release = context.release
    run = queries.finished_run(release)
    if run is None and release.kind != ReleaseKind.EMERGENCY:
        return ConditionResult(False, gettext("No run of the journal check has finished."))
    mark, known = (run.mark, run.faults) if run else (release.mark, [])
    if queries.entries_after(mark) > MAX_UNCHECKED_ENTRIES:
        text = gettext("Too many entries are unchecked. Verify the journal.")
        return ConditionResult(False, text)
    if context.is_final and set(queries.faults(verify(since=mark), release)) - set(known):
        text = gettext("The latest entries have a fault. Verify the journal.")
        return ConditionResult(False, text)
    return _result_of(run, context)


def _result_of(run: JournalRun | None, context: ConditionContext) -> ConditionResult:
    if run and run.faults:
        count = len(run.faults) + run.unnamed
        text = ngettext(
            "The journal check found %d fault. `workbench verify` names it.",
            "The journal check found %d faults. `workbench verify` names them.",
            count,
        )
        fault = f"journal:{digest(f'{run.faults}{count}')[:16]}"
        return ConditionResult(False, text % count, fault=fault)
    if not (run and run.ended_at):
        if context.is_final:
            return ConditionResult(True, gettext("The entries since the pause began are sound."))
        return ConditionResult(None, gettext("Resuming checks the entries since the pause began."))
    if context.is_final:
        text = gettext_noop("Sound at %s, and so are the entries since.")
    else:
        text = gettext_noop("Sound at %s. Reopening checks the entries since.")
    return ConditionResult(True, text, formats.instant(run.ended_at, context.access.policy))
