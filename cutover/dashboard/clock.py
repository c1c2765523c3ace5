"""The page's countdown. The server draws it, and room.js only keeps it ticking."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils.translation import gettext

from cutover.releases.models import Release

# Further ahead than this, a date says more than a count of hours does.
FURTHEST = timedelta(hours=48)


class Clock(NamedTuple):
    label: str
    target: datetime
    seconds: float  # Until the target. Below zero, it has passed.

    @property
    def face(self) -> str:
        minutes, seconds = divmod(int(abs(self.seconds)), 60)
        return "{}:{:02}:{:02}".format(*divmod(minutes, 60), seconds)


def of(release: Release, now: datetime) -> Clock | None:
    if release.is_overdue(now):
        label, target = gettext("Past the checkpoint"), release.checkpoint_at
    elif release.is_under_way:
        label, target = gettext("To the checkpoint"), release.checkpoint_at
    elif release.is_upcoming and now < release.cutover_at <= now + FURTHEST:
        label, target = gettext("To the cutover"), release.cutover_at
    elif release.is_upcoming and release.cutover_at <= now < release.checkpoint_at:
        label, target = gettext("Left to start and finish"), release.checkpoint_at
    else:
        return None
    return Clock(label, target, (target - now).total_seconds())
