from collections import Counter
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions import registry, store
from cutover.releases.base import OnRelease, outcome
from cutover.releases.models import AHEAD, Release
from cutover.verifying import store as runs
from workbench.authority.actions import Outcome
from workbench.authority.proofs import Proof


class Rehearse(OnRelease):
    code = "cutover.rehearse"
    label = _("Rehearse")
    done = _("Rehearsed")
    explanation = _(
        "This records how the conditions for resuming stand now, and has a worker verify the whole "
        "journal, so that the pause need not wait for that. Nothing is paused."
    )
    states = AHEAD

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        judged = registry.judge_for_the_record(registry.Occasion(release, proof.access))
        store.keep(release, judged, proof=proof)
        runs.ask(release, since="", proof=proof)
        unmet = [str(each.label) for each, finding in judged if finding.is_met is False]
        proof.record(release, after={"conditions_unmet": "; ".join(unmet)})
        words = gettext("%(release)s is rehearsed: %(met)d of %(all)d conditions are met now.")
        counts = Counter(finding.is_met for _each, finding in judged)
        message = words % {"release": release, "met": counts[True], "all": len(judged)}
        if counts[None]:
            message += " " + gettext("%d cannot be judged yet.") % counts[None]
        return outcome(release, message)
