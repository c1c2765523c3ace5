from datetime import UTC, date, datetime

import pytest
import time_machine

from tests.support import make
from workbench.authority import policy
from workbench.authority.clock import add_months
from workbench.authority.refusals import Invalid


def default():
    return policy.default_text(time_zone="Asia/Seoul", currency="KRW")


def test_the_default_policy_is_valid():
    assert policy.parse(default())["agency"].time_zone.key == "Asia/Seoul"


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("[agency]", "[agency", "not valid TOML"),
        ("[agency]", "[agancy]", "unknown section: agancy"),
        ("Asia/Seoul", "Asia/Soul", "agency.time_zone"),
        ('"KRW"', '"WON"', "agency.currency"),
        ('"KRW"', '"KWD"', "at most two decimal places"),
        ('"cp1252"', '"cp9999"', "agency.legacy_encoding"),
        ('["en", "ko", "es"]', "[]", "agency.languages"),
        ('["en", "ko", "es"]', '["en", "xx"]', "agency.languages"),
        ("due_soon_days = 30", "due_soon_days = 30\ndue_son = 1", "reviews.due_son"),
        ("due_soon_days = 30", "due_soon_days = -1", "reviews.due_soon_days"),
        ("renewal_months = 12", "renewal_months = 0", "renewal_months"),
        ('supervisor = "county"', 'boss = "county"', "boss"),
        ('supervisor = "county"', 'supervisor = "town"', "authority.floors"),
    ],
)
def test_a_wrong_policy_is_refused_by_the_name_of_its_setting(old, new, named):
    with pytest.raises(Invalid, match=named):
        policy.parse(default().replace(old, new))


@pytest.mark.parametrize(
    ("instant", "day"),
    [
        ("2031-01-15 04:59", "2031-01-14"),
        ("2031-01-15 05:00", "2031-01-15"),
        ("2031-07-15 03:59", "2031-07-14"),
        ("2031-07-15 04:00", "2031-07-15"),
    ],
)
def test_today_turns_at_the_agencys_midnight_in_winter_and_summer(agency, instant, day):
    with time_machine.travel(datetime.fromisoformat(instant).replace(tzinfo=UTC), tick=False):
        assert make.today() == date.fromisoformat(day)


@pytest.mark.parametrize(
    ("start", "months", "end"),
    [
        (date(2026, 8, 31), 6, date(2027, 2, 28)),
        (date(2027, 8, 31), 6, date(2028, 2, 29)),
        (date(2028, 2, 29), 12, date(2029, 2, 28)),
        (date(2027, 3, 31), -1, date(2027, 2, 28)),
    ],
)
def test_months_clamp_to_the_months_end(start, months, end):
    assert add_months(start, months) == end
