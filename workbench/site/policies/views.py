from django.http import HttpResponse
from django.shortcuts import render

from deliveries.policy import Notices
from workbench.authority.middleware import Request
from workbench.authority.models import PolicyVersion
from workbench.authority.offers import offer
from workbench.site.policies import samples, versions
from workbench.site.policies.actions import Publish
from workbench.site.policies.context import version_context


def policy(request: Request) -> HttpResponse:
    standing = request.standing
    fates = versions.fates(standing)
    every = PolicyVersion.visible_to(standing).defer("text").order_by("-pk")
    context = {
        "version": PolicyVersion.load(standing, standing.policy.version),
        "versions": [
            (each, fates[each.pk], versions.TONES.get(fates[each.pk], "plain"))
            for each in every
            if each.pk in fates
        ],
        "offers": [offer(standing, "policy.propose")],
    }
    return render(request, "policies/policy.html", context)


def version(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = PolicyVersion.load(standing, pk)
    context = version_context(standing, found)
    if context.get("is_proposed"):
        context["offer"] = offer(standing, Publish.code, found).opened()
    return render(request, Publish.template, context)


def notices(request: Request, pk: int) -> HttpResponse:
    found = PolicyVersion.load(request.standing, pk)
    rules = versions.opened(found)
    shown = samples.notices(rules, request.standing.today, rules[Notices].wording)
    return render(request, "policies/notices.html", {"version": found, "samples": shown})
