"""Agreements in each state, and answers that each action on them accepts."""

from reviews.agreements.models import Agreement
from tests.support import cast, make
from workbench.authority.clock import add_months
from workbench.authority.models import Office
from workbench.demo.acting import act


def codes(names):
    return [f"agreement.{name}" for name in names.split()]


COUNTY_ACTIONS = codes(
    "activate decline amend suspend terminate expire reinstate_after_review record_per_diem "
    "change_caregiver assign restrict lift_restriction"
)
# For a transfer, because only they cover a second office.
REGIONAL_ACTIONS = codes("reinstate correct_status correct_terms transfer")


def fresh(agreement):
    return Agreement.objects.get(pk=agreement.pk)


def dues(agreement):
    return {kind: review.due_on for kind, review in fresh(agreement).open_reviews.items()}


def notices(agreement):
    return list(agreement.case.deliveries.filter(recipient__isnull=False).order_by("pk"))


def in_status(status, reason="", **columns):
    """In that status for the last five days."""
    if status not in ("active", "suspended"):
        columns["renewal_due"] = ""
    return make.agreement(status=status, status_reason=reason, status_since=make.day(-5), **columns)


def suspended_as_overdue(**columns):
    return in_status("suspended", "review_overdue", renewal_due=make.day(-40), **columns)


def reviewed(**columns):
    agreement = suspended_as_overdue(**columns)
    act(cast.person("state.lead"), "review.approve", make.submitted(agreement))
    return fresh(agreement)


def ready_for(code):
    match code.removeprefix("agreement."):
        case "activate" | "decline":
            return in_status("pending")
        case "reinstate":
            return in_status("suspended", "temporarily_absent")
        case "reinstate_after_review":
            return reviewed()
        case "correct_status":
            return in_status("terminated", "death")
        case "lift_restriction":
            make.restrict(agreement := make.agreement(), to=cast.READERS)
            return fresh(agreement)
    return make.agreement(programme="relative-rate")


def new_caregiver(**changes):
    details = {"name": "New Caregiver", "payee_id": "N-1", "address": "new@example.org"}
    return {**details, "consent": "on", **changes}


def application(**changes):
    return {
        "reference": "NEW-1",
        "child": "New Child",
        "programme": "guardianship",
        "monthly_amount": "450",
        "start_date": make.today(),
        "owner": cast.person("caseworker").pk,
        **new_caregiver(),
        **changes,
    }


def answers_to(code):
    today = make.today()
    birch = Office.objects.get(code="BIRCH")
    own = {
        "decline": {"reason": "denied"},
        "suspend": {"reason": "temporarily_absent"},
        "terminate": {"reason": "adoption"},
        "expire": {"reason": "aged_out"},
        "amend": {"monthly_amount": "650"},
        "change_caregiver": new_caregiver(first_month=f"{today:%Y-%m}"),
        "assign": {"owner": cast.person("caseworker2").pk},
        "transfer": {"office": birch.pk, "owner": cast.person("birch.worker").pk},
        "correct_status": {"status": "active", "on": make.day(-5)},
        "correct_terms": {"monthly_amount": "650", "on": add_months(today, -24)},
    }
    return {"on": today, "note": "As typed", **own.get(code.removeprefix("agreement."), {})}
