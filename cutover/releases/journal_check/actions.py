from typing import Any

from django.utils.translation import gettext_lazy as _

from cutover.releases.base import ReleaseAction
from cutover.releases.journal_check import queries, store
from cutover.releases.models import UPCOMING, Release, ReleaseState
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.scope import Grant


class Verify(ReleaseAction):
    code = "cutover.verify"
    label = _("Verify the journal")
    done = _("Journal check begun")
    explanation = _(
        "A worker reads the whole journal in the background or, for an emergency pause, the "
        "entries since it began. It stops nobody's work."
    )
    states = (*UPCOMING, ReleaseState.UNDER_WAY)
    allowed_during_pause = True

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if (run := queries.newest_run(release)) and run.is_alive(access.now):
            raise Conflict(_("The journal is being verified."))

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.request_run(release, since=release.mark, proof=proof)
        proof.record(release)
        return self.outcome(release)


class ReportProgress(Action[Release]):
    code = "cutover.report"
    done = _("Journal check finished")
    subject = Release
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True
