from django.utils.translation import gettext_lazy as _

from reviews.sweep.codes import Failure, Hold, RunState
from reviews.sweep.models import Run
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

NAMES = {"run": numbered(Run)}
EVENTS = {"sweep.handoff": _("Per diem seen to have begun")}
FACTS = {
    "as_of": Fact(_("As of"), formats.day),
    "sweep": Fact(_("Sweep")),
    "review_id": Fact(_("Overdue review")),
    "included": Fact(
        _("Included although"),
        lambda holds, policy: "; ".join(str(Hold(hold).label) for hold in holds),
    ),
    "run_state": Fact(_("State"), formats.choice(RunState)),
    "run_failure": Fact(_("Why"), formats.choice(Failure)),
}
