"""Plays the demo's stories on the days of its past, by moving this process's clock.

The database's clock does not move. Only leases, a channel's back-off and the finding of bounces
use it, so nothing in the past may wait for one of those.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

import time_machine
from django.utils import timezone

from workbench.authority.clock import business_day

# A story takes some actions, yields how many days pass before it goes on, and takes some more.
# If it yields zero, it goes on some minutes later, before any other story does.
Story = Iterator[int]

TIME_ZONE = "America/New_York"
OPENING_TIME = time(8, 30, tzinfo=ZoneInfo(TIME_ZONE))
SATURDAY = 5


def today() -> date:
    return business_day(timezone.now(), ZoneInfo(TIME_ZONE))


class Calendar:
    """The working days before the real today, each with the stories that go on then."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.last_day = today() - timedelta(days=1)
        self.stories: dict[date, list[Story]] = defaultdict(list)

    def add(self, story: Story, day: date) -> None:
        while day.weekday() >= SATURDAY:
            day += timedelta(days=1)
        self.stories[day].append(story)

    def play(self, each_day: Callable[[], None]) -> None:
        """Play each day in turn. Whatever a story would do today or later is left undone."""
        while self.stories and (day := min(self.stories)) <= self.last_day:
            with morning_of(day) as clock:
                for story in self.stories[day]:
                    clock.shift(self.random.randint(60, 900))
                    for days in story:
                        if days:
                            self.add(story, day + timedelta(days=days))
                            break
                        clock.shift(self.random.randint(60, 600))
                each_day()
            del self.stories[day]


@contextmanager
def morning_of(day: date) -> Iterator[time_machine.Traveller]:
    # Given a datetime, it would also change the process's time zone.
    with time_machine.travel(datetime.combine(day, OPENING_TIME).timestamp()) as clock:
        yield clock


def play_now(*stories: Story) -> None:
    """Play these stories to their ends, with no time passing."""
    for story in stories:
        for _days in story:
            pass
