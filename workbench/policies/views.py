from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import render

from deliveries.kinds import KIND_LABELS
from deliveries.policy import Notices
from workbench.authority.models import PolicyVersion
from workbench.authority.refusals import NotFound, NotPermitted
from workbench.authority.rules import grants_for
from workbench.policies import previews, queries
from workbench.policies.actions import NameAgency, Publish, Reword
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request


def policy(request: Request) -> HttpResponse:
    access = request.access
    statuses = queries.statuses(access)
    versions = PolicyVersion.visible_to(access).defer("text").order_by("-pk")
    context = {
        "version": PolicyVersion.load(access, access.policy.version),
        "versions": [(each, statuses[each.pk]) for each in versions if each.pk in statuses],
        "offers": [offer(access, NameAgency.code), offer(access, "policy.propose")],
        "may_reword": bool(grants_for(access, "policy.propose")),
    }
    return render(request, "policies/policy.html", context)


def version(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = PolicyVersion.load(access, pk)
    context = previews.version_context(access, found)
    if context["status"] == queries.VersionStatus.PROPOSED:
        context["offer"] = offer(access, Publish.code, found).opened()
    return render(request, Publish.template, context)


def notices(request: Request, pk: int) -> HttpResponse:
    found = PolicyVersion.load(request.access, pk)
    previewed = queries.as_policy(found)
    shown = previews.sample_notices(previewed, request.access.today, previewed[Notices].wording)
    return render(request, "policies/notices.html", {"version": found, "samples": shown})


def wordings(request: Request) -> HttpResponse:
    """List the notices whose wording can be edited, each with a sample of its subject."""
    access = _rewording(request).access
    context = previews.draft_context(access)
    edited = queries.as_policy(context["draft"]) if context["draft"] else access.policy
    language, in_force = edited.agency.languages[0], access.policy[Notices].wording
    context["notices"] = [
        (
            KIND_LABELS[kind],
            previews.sample_notice(kind, language, edited, access.today),
            wording != in_force[kind],
        )
        for kind, wording in edited[Notices].wording.items()
    ]
    return render(request, "policies/wordings.html", context)


def wording(request: Request, kind: str) -> HttpResponse:
    """Show one notice's form. A POST previews the answers, and leaves the capability unused."""
    offered, access = _rewording(request), request.access
    if kind not in access.policy[Notices].wording:
        raise NotFound
    form = Reword.form(request.POST or None, initial={"kind": kind}, access=access, subject=None)
    if request.POST:
        offered = replace(offered, form=form, token=request.POST.get("capability", ""))
    elif not offered.refusal:
        offered = offered.opened(form)
    return render(request, Reword.template, {"offer": offered, **previews.draft_context(access)})


def _rewording(request: Request) -> Offer:
    offered = offer(request.access, Reword.code)
    if isinstance(offered.refusal, NotPermitted):
        raise offered.refusal
    return offered
