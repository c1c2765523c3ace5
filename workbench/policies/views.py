from django.http import HttpResponse
from django.shortcuts import render

from deliveries.policy import Notices
from workbench.authority.models import PolicyVersion
from workbench.policies import previews, queries
from workbench.policies.actions import Publish
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def policy(request: Request) -> HttpResponse:
    access = request.access
    statuses = queries.statuses(access)
    versions = PolicyVersion.visible_to(access).defer("text").order_by("-pk")
    context = {
        "version": PolicyVersion.load(access, access.policy.version),
        "versions": [(each, statuses[each.pk]) for each in versions if each.pk in statuses],
        "offers": [offer(access, "policy.propose")],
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
