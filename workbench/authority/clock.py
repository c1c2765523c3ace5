"""The business clock. Nothing else decides what day it is."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta


def business_day(instant: datetime, zone: ZoneInfo) -> date:
    return instant.astimezone(zone).date()


def start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time.min, zone)


def add_months(day: date, months: int) -> date:
    """Add months, stopping at a month's end: August 31 plus six months ends February."""
    return day + relativedelta(months=months)
