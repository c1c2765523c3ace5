import re

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import Release
from cutover.releases.runbook.models import Evidence
from deliveries.codes import DeliveryState
from workbench.ui import formats
from workbench.ui.history.entries import stored_text
from workbench.ui.history.labels import Fact, numbered


def _translate_evidence(checks: str) -> str:
    """Translate the class of evidence that is stored in parentheses after each check."""
    return re.sub(r"(?<=\()[^()]+(?=\)(; |$))", lambda needs: gettext(needs[0]), checks)


NAMES = {"release": numbered(Release)}
EVENTS = {
    "cutover.join": _("Pause joined"),
    "cutover.supersede": _("Ended by a restore"),
    "cutover.extended": _("Checkpoint extended"),
    "cutover.alerted": _("Result of an alert recorded"),
    "client.retire": _("Client retired"),
}
FACTS = {
    "release_reason": Fact(_("Reason"), lambda reason, policy: stored_text(reason)),
    "release_covers": Fact(_("What changes")),
    "release_owners": Fact(_("Leads")),
    "release_digest": Fact(_("Digest"), lambda digest, policy: digest[:12], is_technical=True),
    "cutover_at": Fact(_("Cutover"), formats.instant),
    "checkpoint_at": Fact(_("Checkpoint"), formats.instant),
    "extend_to": Fact(_("Proposed checkpoint"), formats.instant),
    "runbook_steps": Fact(_("Steps")),
    "runbook_preparation": Fact(_("Steps before the pause")),
    "runbook_step": Fact(_("Step")),
    "runbook_checks": Fact(_("Checks"), lambda checks, policy: _translate_evidence(checks)),
    "runbook_check": Fact(_("Check")),
    "check_passed": Fact(_("Passed"), formats.yes_no),
    "evidence_class": Fact(_("Evidence"), formats.choice(Evidence)),
    "rollback_rule": Fact(_("Rollback rule")),
    "listed_builds": Fact(_("Rollback builds"), is_technical=True),
    "retired_clients": Fact(_("Numbers of the clients to retire"), is_technical=True),
    "notice_published_on": Fact(_("Notice published"), formats.day),
    "notice_ends_on": Fact(_("Notice ends"), formats.day),
    "recovery_plan": Fact(_("Recovery plan")),
    "accepted_faults": Fact(_("Accepted faults"), is_technical=True),
    "conditions_unmet": Fact(
        _("Not met"), lambda labels, policy: "; ".join(map(gettext, labels.split("; ")))
    ),
    "entries_verified": Fact(_("Entries read"), formats.number),
    "journal_faults": Fact(_("Faults"), formats.number),
    "alerted": Fact(_("To")),
    "alert_outcome": Fact(_("Outcome"), formats.choice(DeliveryState)),
}
