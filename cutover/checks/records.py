"""These conditions cover what is on record: the plan, the journal and a restore's confirmations."""

from datetime import datetime

from django.db import connection
from django.db.models import F, Func, TextField, Value
from django.urls import reverse
from django.utils.text import get_text_list
from django.utils.translation import gettext, gettext_noop, ngettext
from django.utils.translation import gettext_lazy as _

from cutover.checks.results import ConditionContext, ConditionResult, not_started
from cutover.releases import journal_check
from cutover.releases.models import JournalRun, Release, ReleaseKind
from cutover.releases.runbook.queries import check_statuses
from cutover.restore import marker
from cutover.restore.models import Confirmation, ConfirmationKind
from cutover.restore.queries import needs_confirmation
from workbench.authority.actions import ACTIONS
from workbench.authority.tokens import digest
from workbench.journal.models import Entry
from workbench.journal.queries import history
from workbench.seals.verifying import verify
from workbench.ui import formats

# Reopening blocks sign-ins and delivery outcomes while it reads, so more is left to a worker.
MAX_UNCHECKED_ENTRIES = 50_000
# This uses a pattern because a forged entry could make a cast to JSON fail.
PROVED_ACTION = Func(
    F("detail"), Value('"proof":"([^"]*)"'), function="substring", output_field=TextField()
)
UNCONFIRMED = {
    ConfirmationKind.ACCESS: _("Nobody has confirmed access yet."),
    ConfirmationKind.PAYMENTS: _(
        "Finance has not confirmed the payments against the bank or the payer."
    ),
    ConfirmationKind.SERVED: _("Finance has not confirmed the reservations with the partners."),
}


def approved(context: ConditionContext) -> ConditionResult:
    if owner := context.release.owner_without_role():
        text = gettext("%s no longer has the release role. Replace them.") % owner
        return ConditionResult(False, text)
    if awaited := context.release.awaited():
        names = get_text_list([owner.name for owner in awaited], gettext("and"))
        return ConditionResult(False, gettext("The plan still needs approval from %s.") % names)
    return ConditionResult(True, gettext("They all approved this version of the plan."))


def checkpoint_met(context: ConditionContext) -> ConditionResult:
    release = context.release
    if not release.started_at:
        return not_started()
    now = release.ended_at or context.access.now
    if not (missed_at := _first_missed(release, now)):
        return ConditionResult(True, gettext("It has not been missed."))
    missed = gettext("It was missed at %s.") % formats.instant(missed_at, context.access.policy)
    if now < release.checkpoint_at:
        excuse = gettext("The leads extended it afterward.")
        return ConditionResult(False, f"{missed} {excuse}", is_excused=True)
    if release.is_recovering():
        excuse = gettext("The leads approved a recovery plan.")
        return ConditionResult(False, f"{missed} {excuse}", is_excused=True)
    if release.ended_at or context.is_rollback:
        return ConditionResult(False, missed)
    if release.recovery_plan and not release.awaited():
        text = gettext(
            "It is overdue, and its recovery plan was approved before the checkpoint. The leads "
            "must approve an extension or a new plan."
        )
    else:
        text = gettext("It is overdue. The leads must approve an extension or a recovery plan.")
    return ConditionResult(False, text)


def checks_passed(context: ConditionContext) -> ConditionResult | None:
    if not (statuses := check_statuses(context.release)):
        return None
    if not (unmet := [status.check for status in statuses if not status.is_met]):
        return ConditionResult(True, gettext("%(n)d of %(n)d have passed.") % {"n": len(statuses)})
    text = ngettext(
        "%(many)d check has not passed: “%(first)s”.",
        "%(many)d checks have not passed, starting with “%(first)s”.",
        len(unmet),
    )
    return ConditionResult(False, text % {"many": len(unmet), "first": unmet[0]})


def _first_missed(release: Release, now: datetime) -> datetime | None:
    """Return the first checkpoint that passed in the pause. Only the journal has earlier ones."""
    for entry in history(*release.key).filter(action="cutover.extended").order_by("pk"):
        previous = entry.facts.get("before", {}).get("checkpoint_at")
        if previous and (checkpoint_at := datetime.fromisoformat(previous)) <= entry.at:
            return checkpoint_at
    return release.checkpoint_at if release.checkpoint_at <= now else None


def only_allowed_actions(context: ConditionContext) -> ConditionResult:
    if (last_before := context.release.last_entry) is None:
        return not_started()
    since = Entry.objects.filter(pk__gt=last_before).annotate(proof=PROVED_ACTION).order_by("-pk")
    allowed = [code for code, action in ACTIONS.items() if action.allowed_during_pause]
    disallowed = since.exclude(action__in=allowed).exclude(proof__in=allowed)
    if not (count := disallowed.count()):
        text = gettext("The history shows only changes that a pause allows.")
        return ConditionResult(True, text)
    text = ngettext(
        "The history shows %(many)d change that a pause does not allow: %(code)s.",
        "The history shows %(many)d changes that a pause does not allow, such as %(code)s.",
        count,
    )
    text %= {"many": count, "code": disallowed.values_list("proof", flat=True)[0]}
    return ConditionResult(False, text, fault=f"unadmitted:{count}")


def verified(context: ConditionContext) -> ConditionResult:
    """Check the last background run and, when reopening, verify the entries made since."""
    release = context.release
    run = journal_check.finished_run(release)
    if run is None and release.kind != ReleaseKind.EMERGENCY:
        return ConditionResult(False, gettext("No check of the history has finished."))
    mark, known = (run.mark, run.faults) if run else (release.mark, [])
    if journal_check.entries_after(mark) > MAX_UNCHECKED_ENTRIES:
        text = gettext("Too many entries are unchecked. Verify the history.")
        return ConditionResult(False, text)
    if context.is_final and set(journal_check.faults(verify(since=mark), release)) - set(known):
        text = gettext("The latest entries have a fault. Verify the history.")
        return ConditionResult(False, text)
    return _result_of(run, context)


def _result_of(run: JournalRun | None, context: ConditionContext) -> ConditionResult:
    if run and run.faults:
        count = len(run.faults) + run.unnamed
        text = ngettext(
            "The history has %d fault. Run `workbench verify` to see it.",
            "The history has %d faults. Run `workbench verify` to see them.",
            count,
        )
        fault = f"journal:{digest(f'{run.faults}{count}')[:16]}"
        return ConditionResult(False, text % count, fault=fault)
    if not (run and run.ended_at):
        if context.is_final:
            return ConditionResult(
                True, gettext("The entries since the pause began have no faults.")
            )
        return ConditionResult(None, gettext("Resuming checks the entries since the pause began."))
    if context.is_final:
        text = gettext_noop("It had no faults on %s, and the newer entries have none.")
    else:
        text = gettext_noop("It had no faults on %s. Reopening checks the newer entries.")
    # In figures, since the value is stored and then read in any language.
    ended_at = run.ended_at.astimezone(context.access.policy.agency.time_zone)
    return ConditionResult(True, text, f"{ended_at:%Y-%m-%d %H:%M}")


def confirmed(kind: ConfirmationKind, context: ConditionContext) -> ConditionResult:
    url = reverse("restore", args=[context.release.pk])
    confirmations = Confirmation.objects.filter(restore=context.release.pk, matter=kind)
    if confirmation := confirmations.select_related("by").first():
        return ConditionResult(True, gettext_noop("Confirmed by %s."), confirmation.by.name, url)
    if not needs_confirmation(kind):
        return ConditionResult(True, gettext("The backup has no API client."), url=url)
    return ConditionResult(False, str(UNCONFIRMED[kind]), url=url)


def finished(context: ConditionContext) -> ConditionResult:
    """Check that no restore is half done. Only a process that was already running can see one."""
    connection.ensure_connection()
    if marker.exists(connection.connection):
        text = gettext("Someone must run `workbench restore --finish` on the server.")
        return ConditionResult(False, text)
    return ConditionResult(True, gettext("No restore is waiting to be finished."))
