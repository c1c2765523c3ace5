from django.db.models import F, Func, TextField, Value
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.releases.models import ReleaseKind
from cutover.verifying import queries
from cutover.verifying.models import JournalRun
from workbench.authority.actions import ACTIONS
from workbench.authority.tokens import digest
from workbench.journal.models import Entry
from workbench.seals.verifying import verify
from workbench.ui import formats

# Reopening holds up sign-ins and outcomes while it reads, so more than this is left to a run.
MOST_SINCE = 50_000
# A pattern and not a cast to JSON, which a forged entry could make fail.
PROOF = Func(
    F("detail"), Value('"proof":"([^"]*)"'), function="substring", output_field=TextField()
)


@condition("admitted", _("Only admitted actions"))
def admitted(occasion: Occasion) -> Finding:
    if (first := occasion.release.last_entry) is None:
        return Finding(None, gettext("This is judged once the pause has begun."))
    since = Entry.objects.filter(pk__gt=first).annotate(proof=PROOF).order_by("-pk")
    allowed = [code for code, action in ACTIONS.items() if action.allowed_during_pause]
    strays = since.exclude(action__in=allowed).exclude(proof__in=allowed)
    if not (many := strays.count()):
        return Finding(True, gettext("Every entry since the pause began is of an admitted action."))
    words = ngettext(
        "%(many)d entry since the pause began is of an action that it does not admit: %(code)s.",
        "%(many)d entries since the pause began are of actions that it does not admit, such as "
        "%(code)s.",
        many,
    )
    detail = words % {"many": many, "code": strays.values_list("proof", flat=True)[0]}
    return Finding(False, detail, fault=f"unadmitted:{many}")


@condition("journal", _("Journal verified"))
def journal(occasion: Occasion) -> Finding:
    release = occasion.release
    run = queries.finished_run(release)
    if run is None and release.kind != ReleaseKind.EMERGENCY:
        return Finding(False, gettext("No run of the journal check has finished."))
    mark, known = (run.mark, run.faults) if run else (release.mark, [])
    if queries.entries_after(mark) > MOST_SINCE:
        return Finding(False, gettext("Too many entries are unchecked. Verify the journal."))
    if occasion.is_final and set(queries.faults(verify(since=mark), release)) - set(known):
        return Finding(False, gettext("The latest entries have a fault. Verify the journal."))
    return _of_run(run, occasion)


def _of_run(run: JournalRun | None, occasion: Occasion) -> Finding:
    if run and run.faults:
        many = len(run.faults) + run.unnamed
        words = ngettext(
            "The journal check found %d fault. `workbench verify` names it.",
            "The journal check found %d faults. `workbench verify` names them.",
            many,
        )
        return Finding(False, words % many, fault=f"journal:{digest(f'{run.faults}{many}')[:16]}")
    if not (run and run.ended_at):
        if occasion.is_final:
            return Finding(True, gettext("The entries since the pause began are sound."))
        return Finding(None, gettext("Resuming checks the entries since the pause began."))
    when = formats.instant(run.ended_at, occasion.access.policy)
    if occasion.is_final:
        return Finding(True, gettext("Sound at %s, and so are the entries since.") % when)
    return Finding(True, gettext("Sound at %s. Reopening checks the entries since.") % when)
