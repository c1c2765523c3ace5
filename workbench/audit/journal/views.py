from functools import cache, partial
from typing import Any

from django.db.models import Q
from django.http import HttpResponseBase
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from workbench.audit.journal import export
from workbench.audit.journal.columns import COLUMNS, checked
from workbench.audit.journal.selection import select
from workbench.authority.actions import ACTIONS
from workbench.journal.models import REFUSED
from workbench.ui.filters import Inputs, asked_in
from workbench.ui.history import entries, labels
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

TABS = {
    "all": Tab(
        _("Everything"), Q(), _("Nothing has happened that you may see."), annotations=checked
    ),
    "refused": Tab(
        _("Refusals"), Q(action=REFUSED), _("No action has been refused."), annotations=checked
    ),
}


def journal(request: Request, template: str) -> HttpResponseBase:
    access, inputs = request.access, Inputs(asked_in(request))
    by_office, office = office_filter(access, "office"), inputs.asked.get("office", "")
    offices = by_office.members(office) if office in by_office.choices else None
    selection = select(access, inputs, offices)
    context: dict[str, Any] = {}
    if selection.subject and (newest := selection.entries.order_by("-pk").first()):
        is_case = inputs.asked["subject"].startswith("case:")
        context["only"] = (
            newest.case if is_case else entries.describe(newest, access.policy).subject
        )
    listing = Listing(
        name="journal",
        title=_("History"),
        route="entry",
        columns=COLUMNS,
        sort="-at",
        tabs=TABS,
        topics="agreement review delivery recipient",
        filters=[
            Filter.on("action", _("Action"), _("All actions"), _titles(get_language())),
            by_office,
        ],
        inputs=inputs,
        split=selection.split,
        sheets={"": partial(export.sheet, access)},
        template=template,
        context=context,
    )
    return list_page(request, listing, selection.entries)


@cache
def _titles(language: str) -> dict[str, str]:
    """Return each code's title, in alphabetical order. A shared title has its code added."""
    titles = {code: str(entries.title(code)) for code in [*ACTIONS, *labels.EVENTS]}
    words = list(titles.values())
    return {
        code: title if words.count(title) == 1 else f"{title} ({code})"
        for code, title in sorted(titles.items(), key=lambda item: item[::-1])
    }
