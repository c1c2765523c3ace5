from typing import Any

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.agreements.views import MONTHLY, OFFICE, listed
from reviews.codes import LIVE, Status
from reviews.sweep import queries
from reviews.sweep.models import SCHEDULED, Hold, Leg, RowResult, Run, RunState
from reviews.sweep.policy import Sweep, witness_for
from workbench.authority.access import AccessContext
from workbench.authority.models import Office
from workbench.authority.roles import CASE_READERS, Level
from workbench.authority.rules import grants_for
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request

WHO = [
    Column(_("Reference"), "case__reference", sort="reference"),
    Column(_("Child or client"), "case__subject", sort="subject", style="extra"),
]
WHERE = [MONTHLY, OFFICE]
LEG = Column(_("Action"), "leg", formats.choice(Leg))
DUE = Column(_("Review due"), "due_on", formats.day, style="extra")
HOLD = Column(_("Held back because"), "hold", formats.choice(Hold), style="long")
INCLUDED = Column(_("Included even though"), "hold", formats.choice(Hold), style="long")
RESULT = Column(_("Result"), "result", formats.choice(RowResult), style="long")
STATUS = Column(_("Status now"), "status", formats.choice(Status), tones=Agreement.TONES)


def sweeps(request: Request) -> HttpResponseBase:
    access = request.access
    offices = Office.objects.filter(
        pk__in=[grant.office_id for grant in grants_for(access, "sweep.preview")]
    )
    listing = Listing(
        name="sweeps",
        title=_("Sweeps"),
        route="sweep",
        columns=[
            Column(_("Sweep"), "id", lambda pk, policy: str(Run(pk=pk)), sort="id"),
            Column(_("Created"), "created_at", formats.instant),
            Column(_("Status"), "current_state", formats.choice(RunState), tones=Run.TONES),
            Column(_("Covers"), "scope", style="extra"),
            Column(_("By"), "by", style="extra"),
        ],
        tabs={
            "all": Tab(_("All"), Q(), _("There has been no sweep yet.")),
            "manual": Tab(_("By staff"), ~SCHEDULED, _("Nobody has previewed a sweep yet.")),
            "scheduled": Tab(_("Daily"), SCHEDULED, _("The daily sweep has not run yet.")),
        },
        topics="run",
        shows_new_rows=True,
        template="sweep/sweeps.html",
        context={
            "offers": [offer(access, "sweep.preview", each) for each in offices.order_by("name")],
            "grace_days": access.policy[Reviews].grace_days,
            "periods": access.policy[Sweep],
            "enforced": {leg.value: witness_for(leg, access.policy) for leg in Leg},
        },
    )
    return list_page(request, listing, _runs)


def _runs(access: AccessContext) -> QuerySet[Any]:
    runs = Run.visible_to(access)
    if own := access.within("office", *CASE_READERS):
        # For another office's run, finding that no row is visible would mean reading them all.
        above = Office.objects.filter(access.within("pk", *CASE_READERS)).values("parent")
        runs = runs.filter(SCHEDULED | own | Q(office__in=above) | Q(office__level=Level.STATE))
    return runs.annotate(
        current_state=queries.current_state(access),
        scope=Coalesce("office__label", Value(gettext("The whole agency"))),
        by=Coalesce("executed_by__name", "previewed_by__name", Value(gettext("The workbench"))),
    )


def sweep(request: Request, pk: int) -> HttpResponseBase:
    access = request.access
    run = Run.load(access, pk)
    context = queries.run_context(access, run)
    if request.htmx and request.htmx.target == "progress":
        response = render(request, "sweep/progress.html", context)
        if run.state != RunState.EXECUTING:
            response["HX-Refresh"] = "true"
        return response
    if context["state"] == RunState.PREVIEWED and context["to_do"]:
        context["offers"] = [offer(access, "sweep.execute", run)]
    listing = Listing(
        name=run.label,
        title=str(run),
        route="case",
        columns=[*WHO, LEG, DUE, *[INCLUDED] * bool(run.waived), *WHERE],
        sort="reference",
        tabs=_tabs(has_results=context["has_results"]),
        default_tab="held" if context["is_all_held"] else "",
        topics="run",
        search=["case__search"],
        search_label=_("Search by reference or name"),
        filters=[
            Filter.on("leg", _("Action"), _("All actions"), dict(Leg.choices)),
            office_filter(access, "case__office"),
        ],
        template="sweep/sweep.html",
        context=context,
    )
    return list_page(request, listing, _with_rows(listed(access), run))


def handoffs(request: Request) -> HttpResponseBase:
    access = request.access
    listing = Listing(
        name="handoffs",
        title=_("Per diem handoffs"),
        route="case",
        columns=[
            *WHO,
            Column(_("Per diem from"), "began_on", formats.day, sort="began"),
            Column(
                _("First seen"),
                "seen_on",
                formats.day,
                sort="seen",
                style="extra",
                sorted_by="seen_order",
            ),
            STATUS,
            *WHERE,
        ],
        sort="-seen",
        tabs={
            "all": Tab(
                _("All"), Q(), _("The daily sweep has not found any per diem that has started.")
            ),
            "live": Tab(
                _("Not yet ended"),
                Q(status__in=LIVE),
                _("No agreement is waiting to be handed off."),
                True,
            ),
        },
        topics="agreement",
        search=["case__search"],
        search_label=_("Search by reference or name"),
        filters=[office_filter(access, "case__office")],
        template="sweep/handoffs.html",
    )
    return list_page(request, listing, _with_handoffs)


def _with_handoffs(access: AccessContext) -> QuerySet[Any]:
    recorded = listed(access).filter(handoffs__isnull=False)
    return recorded.annotate(
        began_on=F("handoffs__per_diem_from"),
        seen_on=F("handoffs__run__as_of"),
        seen_order=F("handoffs__pk"),
    )


def _with_rows(agreements: QuerySet[Agreement], run: Run) -> QuerySet[Any]:
    columns = ("leg", "hold", "is_ready", "is_chosen", "result")
    return agreements.filter(sweep_rows__run=run).annotate(
        due_on=F("sweep_rows__review__due_on"),
        **{name: F(f"sweep_rows__{name}") for name in columns},
    )


def _tabs(*, has_results: bool) -> dict[str, Tab]:
    reviewed = Q(hold=Hold.REVIEWED)
    held = {
        "held": Tab(
            _("Held back"),
            queries.HELD & ~reviewed,
            _("Nothing is held back."),
            columns=[*WHO, LEG, HOLD, DUE, *WHERE],
        ),
        "reinstate": Tab(
            _("Ready to reinstate"),
            queries.HELD & reviewed,
            _("This sweep found no agreement that is ready to reinstate."),
            columns=[*WHO, STATUS, *WHERE],
        ),
    }
    if not has_results:
        return {"ready": Tab(_("Ready"), queries.READY, _("Nothing is ready."))} | held
    return {
        "changed": Tab(_("Changed"), queries.CHANGED, _("Nothing has been changed.")),
        "left": Tab(
            _("Skipped"),
            queries.LEFT,
            _("Nothing was skipped."),
            columns=[*WHO, LEG, RESULT, *WHERE],
        ),
        "ready": Tab(
            _("Not acted on"),
            queries.READY & Q(result=""),
            _("No agreement is still waiting for action."),
        ),
    } | held
