from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from django.utils import translation

from workbench.ui import formats


def policy_in(zone):
    return SimpleNamespace(agency=SimpleNamespace(time_zone=ZoneInfo(zone)))


@pytest.mark.parametrize(
    ("language", "shown"), [("en", "Jul 4, 2031, 2:05 PM"), ("ko", "2031. 7. 4. 오후 2:05")]
)
def test_a_time_is_on_the_agencys_clock_as_the_reader_would_write_it(language, shown):
    with translation.override(language):
        assert formats.instant("2031-07-04T18:05:00Z", policy_in("America/New_York")) == shown


@pytest.mark.parametrize(
    ("zone", "name"), [("America/Chicago", "Central Time"), ("UTC", "UTC"), ("Etc/UTC", "Etc/UTC")]
)
def test_a_zone_goes_by_its_everyday_name_if_it_has_one(zone, name):
    assert formats.zone_name(policy_in(zone)) == name
