from itertools import product

import pytest
from django.db.models import Q

from workbench.database.cases import first_match, matches

CONDITIONS = [Q(a=1, b=1), Q(a=1) | Q(b=1), ~Q(a=1), ~(Q(a=1) | Q(b=0)) | Q(a=1, b=0)]


class Record:
    def __init__(self, a, b):
        self.a, self.b = a, b


@pytest.mark.usefixtures("agency")
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_record_matches_a_filter_exactly_when_the_database_says_so(condition):
    for a, b in product([0, 1], repeat=2):
        assert matches(condition, Record(a, b)) == condition.check({"a": a, "b": b})


def test_the_first_case_that_fits_wins():
    cases = {"both": Q(a=1, b=1), "first": Q(a=1)}
    records = [Record(1, 1), Record(1, 0), Record(0, 1)]
    assert [first_match(cases, each, default="") for each in records] == ["both", "first", ""]
