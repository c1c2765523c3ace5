from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.policy import programme_name, reason_name
from reviews.codes import ReviewKind, ReviewOutcome, Status, WhoseDeath
from reviews.sweep.models import Failure, Hold, Run, RunState
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered


def review_name(pk: int, facts: Mapping[str, Any]) -> str:
    if "kind" not in facts:  # Version 0.1.0 stored only the English name.
        return str(facts["subject"])
    parts = {"kind": ReviewKind(facts["kind"]).label, "reference": facts["reference"]}
    return gettext("%(kind)s of %(reference)s") % parts


NAMES = {"review": review_name, "run": numbered(Run)}
EVENTS = {
    "agreement.import": _("Agreement imported"),
    "agreement.let_in": _("Access to the case changed"),
    "agreement.reviewed": _("Overdue review completed"),
    "agreement.whose_death": _("Recorded who died"),
    "review.draft": _("Draft saved"),
    "review.complete": _("Review completed"),
    "review.supersede": _("Review closed without a decision"),
    "sweep.handoff": _("The sweep found that a per diem had started"),
}
FACTS = {
    "programme": Fact(_("Program"), programme_name),
    "status": Fact(_("Status"), formats.choice(Status)),
    "status_since": Fact(_("Since"), formats.day),
    "status_reason": Fact(_("Reason"), reason_name),
    "whose_death": Fact(_("Who died"), formats.choice(WhoseDeath)),
    "start_date": Fact(_("Start"), formats.day),
    "monthly_amount": Fact(_("Monthly amount"), formats.money),
    "effective_on": Fact(_("From"), formats.day),
    "per_diem_from": Fact(_("Per diem from"), formats.day),
    "caregiver": Fact(_("Caregiver")),
    "owner": Fact(_("Caseworker")),
    "office": Fact(_("Office")),
    "let_in": Fact(_("People with access"), lambda names, policy: ", ".join(names)),
    "first_month": Fact(_("First month"), formats.month),
    "kind": Fact(_("Kind"), formats.choice(ReviewKind)),
    "due_on": Fact(_("Due"), formats.day),
    "outcome": Fact(_("Outcome"), formats.choice(ReviewOutcome)),
    "completed_on": Fact(_("Completed"), formats.day),
    "paper_due": Fact(_("Paper review due"), formats.day),
    "renewal_due": Fact(_("Renewal due"), formats.day),
    "evidence": Fact(_("Evidence")),
    "files": Fact(_("Files"), lambda names, policy: ", ".join(names)),
    "active_agreements": Fact(_("Active"), formats.number),
    "monthly_total": Fact(_("Monthly total of active agreements"), formats.money),
    "open_reviews": Fact(_("Open reviews"), formats.number),
    "placeholder_ids": Fact(
        _("Payee IDs left blank because they were placeholders"), formats.number
    ),
    "overdue_reviews": Fact(_("Already overdue"), formats.number),
    "payable_from": Fact(_("Paid from"), formats.month),
    "as_of": Fact(_("As of"), formats.day),
    "sweep": Fact(_("Sweep number")),
    "included": Fact(
        _("Included even though"),
        lambda holds, policy: "; ".join(str(Hold(hold).label) for hold in holds),
    ),
    "run_state": Fact(_("Status"), formats.choice(RunState)),
    "run_failure": Fact(_("Why"), formats.choice(Failure)),
}
