from typing import Any

from django.db.models import Q

from deliveries.recipients.models import Recipient
from workbench.authority.models import Person
from workbench.authority.roles import CASE_OWNERS, Level
from workbench.authority.standing import Standing


def possible_owners(standing: Standing, recipient: Recipient) -> dict[int, dict[str, Any]]:
    """By id, whoever could work on one of the cases in sight, and the office of that case."""
    found: dict[int, dict[str, Any]] = {}
    cases = recipient.cases_for(standing).select_related("office")
    # The present office comes first, so that it changes only if it must.
    for case in sorted(cases, key=lambda case: case.office_id != recipient.office_id):
        over_it = Q(officegrant__content_object__in=[case.office_id, case.office.parent_id]) | Q(
            officegrant__content_object__level=Level.STATE
        )
        people = Person.objects.filter(
            over_it, officegrant__permission__codename__in=CASE_OWNERS, is_active=True
        )
        if case.restricted:
            people = people.filter(pk__in=case.grants.values("user"))
        for person in people:
            found.setdefault(person.pk, {"owner": person, "office": case.office})
    return dict(sorted(found.items(), key=lambda each: each[1]["owner"].name))
