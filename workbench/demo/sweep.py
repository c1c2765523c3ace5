"""Today's daily sweep, and the reminders and warnings that are owed."""

from reviews.reminders import schedule as reminders
from reviews.sweep import schedule as sweep


def seed() -> None:
    reminders.tick()
    sweep.tick()
