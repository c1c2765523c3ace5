from django.utils.translation import gettext_lazy as _

from reviews.codes import Outcome, ReviewKind, Status, WhoseDeath
from reviews.policy import programme_name, reason_name
from workbench.ui import formats
from workbench.ui.history.labels import EVENTS, FACTS, ROUTES, Fact
from workbench.ui.history.retelling import KINDS

KINDS.append(ReviewKind.labels)
ROUTES.update(agreement="case", case="case", review="review")
EVENTS.update(
    {
        "agreement.import": _("Agreement imported"),
        "agreement.let_in": _("Access to the case changed"),
        "agreement.reviewed": _("Its overdue review is complete"),
        "agreement.whose_death": _("Whose death it was is recorded"),
        "review.draft": _("Draft saved"),
        "review.complete": _("Review completed"),
        "review.supersede": _("Review superseded"),
    }
)
FACTS.update(
    programme=Fact(_("Programme"), programme_name),
    status=Fact(_("Status"), formats.choice(Status)),
    status_since=Fact(_("Since"), formats.day),
    status_reason=Fact(_("Reason"), reason_name),
    whose_death=Fact(_("Who died"), formats.choice(WhoseDeath)),
    start_date=Fact(_("Start"), formats.day),
    monthly_amount=Fact(_("Monthly amount"), formats.money),
    effective_on=Fact(_("From"), formats.day),
    per_diem_from=Fact(_("Per diem from"), formats.day),
    caregiver=Fact(_("Caregiver")),
    owner=Fact(_("Caseworker")),
    office=Fact(_("Office")),
    let_in=Fact(_("Let in"), lambda names, policy: ", ".join(names)),
    first_month=Fact(_("First month"), formats.month),
    kind=Fact(_("Kind"), formats.choice(ReviewKind)),
    due_on=Fact(_("Due"), formats.day),
    outcome=Fact(_("Outcome"), formats.choice(Outcome)),
    completed_on=Fact(_("Completed"), formats.day),
    paper_due=Fact(_("Paper review due"), formats.day),
    renewal_due=Fact(_("Renewal due"), formats.day),
    evidence=Fact(_("Evidence")),
    files=Fact(_("Files"), lambda names, policy: ", ".join(names)),
    active_agreements=Fact(_("Active"), formats.number),
    monthly_total=Fact(_("Monthly total of the active ones"), formats.money),
    open_reviews=Fact(_("Open reviews"), formats.number),
    placeholder_ids=Fact(_("Payee ids left blank, because they were placeholders"), formats.number),
    overdue_reviews=Fact(_("Already overdue"), formats.number),
    payable_from=Fact(_("Paid from"), formats.month),
)
