"""A reinstatement and two corrections, for the auditor's report of them."""

from datetime import timedelta

from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import jobs
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Person
from workbench.demo.acting import act


def seed() -> None:
    today = AccessContext.of(HOST).today
    supervisor, regional = (Person.objects.get(username=u) for u in ("supervisor", "regional"))
    # Those that no earlier part has touched.
    quiet = Agreement.objects.filter(
        case__office__code="ALDER",
        case__restricted=False,
        status=Status.ACTIVE,
        per_diem_from=None,
        caregiver__consent=True,
        terms_since__lt=today - timedelta(days=30),
        case__deliveries=None,
    ).exclude(reviews__due_on__lt=today + timedelta(days=60))
    back, mistaken, mistyped = quiet.order_by("-pk")[:3]
    away, note = "temporarily_absent", "The child is in hospital."
    for agreement in (back, mistaken):
        act(supervisor, "agreement.suspend", agreement, reason=away, on=today, note=note)
    act(regional, "agreement.reinstate", back, on=today, note="The child came home the same day.")
    note = "The suspension was entered on the wrong case."
    act(regional, "agreement.correct_status", mistaken, status=Status.ACTIVE, on=today, note=note)
    amount, note = mistyped.monthly_amount + 25, "The child has moved into the next age band."
    act(supervisor, "agreement.amend", mistyped, monthly_amount=amount + 225, on=today, note=note)
    note = "The raise was mistyped, as ten times what was agreed."
    act(regional, "agreement.correct_terms", mistyped, monthly_amount=amount, on=today, note=note)
    jobs.catch_up()
