import re

import pytest
from django.template.loader import render_to_string

from workbench.ui import charts


@pytest.mark.parametrize(
    ("values", "shown"),
    [([7, 80, 999], ["7", "80", "999"]), ([7, 2080, 12862], ["7", "12,862"])],
)
def test_numbers_too_wide_for_their_bars_are_written_over_every_second_one(values, shown):
    chart = render_to_string("components/bars.html", {"bars": charts.bars("abc", values)})

    assert re.findall(r'dy="-4"[^>]*>([^<]+)', chart) == shown
    assert f"b, {values[1]:,}; c" in chart  # A screen reader is given them all.
