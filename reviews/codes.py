from django.db import models
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    PENDING = "pending", _("Pending")
    ACTIVE = "active", _("Active")
    SUSPENDED = "suspended", _("Suspended")
    TERMINATED = "terminated", _("Ended")
    EXPIRED = "expired", _("Expired")
    DECLINED = "declined", _("Declined")


# An agreement in one of these always has an open renewal.
LIVE = (Status.ACTIVE, Status.SUSPENDED)
NOT_ENDED = (Status.PENDING, *LIVE)

# The code depends on these reasons. An agency defines any others in its policy.
DEATH = "death"
REVIEW_OVERDUE = "review_overdue"
SUSPENSION_LAPSED = "suspension_lapsed"
PER_DIEM_BEGINS = "per_diem_begins"
REQUIRED_REASONS = (
    (Status.SUSPENDED, REVIEW_OVERDUE),
    (Status.TERMINATED, SUSPENSION_LAPSED),
    (Status.TERMINATED, PER_DIEM_BEGINS),
)


class ReviewKind(models.TextChoices):
    PAPER = "paper", _("Paper review")
    RENEWAL = "renewal", _("Renewal")


class ReviewState(models.TextChoices):
    OPEN = "open", _("Open")
    COMPLETED = "completed", _("Completed")
    SUPERSEDED = "superseded", _("Closed")


class ReviewStage(models.TextChoices):
    """How far the work on an open review has come."""

    TO_DO = "to_do", _("To do")
    SUBMITTED = "submitted", _("Awaiting approval")
    RETURNED = "returned", _("Returned")


class ReviewOutcome(models.TextChoices):
    CONTINUED = "continued", _("Continued")
    CHANGED = "continued_with_changes", _("Continued with changes")
    SUSPENDED = "suspended", _("Suspended")
    TERMINATED = "terminated", _("Ended")


# The outcomes that change the agreement's status.
STATUS_AFTER: dict[str, Status] = {
    ReviewOutcome.SUSPENDED: Status.SUSPENDED,
    ReviewOutcome.TERMINATED: Status.TERMINATED,
}


class WhoseDeath(models.TextChoices):
    """Who died. The two values for a caregiver are also values of `Recipient.death`."""

    CHILD = "child", _("The child or client")
    ESTATE = "estate", _("The caregiver. Write to their estate, by letter.")
    NOBODY = "nobody", _("The caregiver. Write to nobody.")


CAREGIVER_DIED = (WhoseDeath.ESTATE, WhoseDeath.NOBODY)
