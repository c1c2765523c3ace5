"""Lists and counts keep their statements, and never what those found or whom they were for."""

import gc
import re
import weakref
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from tests.support import make
from tests.support.desk import Desk, records_in
from workbench.authority.models import OfficeGrant

OVERDUE = "/reviews/?tab=overdue"

pytestmark = pytest.mark.usefixtures("agency")


def overdue_for(desk):
    """The queue's rows, once its tab and the home page agree, and a kept plan has served them."""
    for _ in range(2):
        page = desk.get(OVERDUE)
        rows = set(records_in(page))
        assert f'Overdue <span class="count">{len(rows)}</span>' in page.text
        tile = re.search(r"<strong>(\d+)</strong> Overdue", desk.get("/").text)
        assert int(tile[1] if tile else 0) == len(rows)
    return rows


def overdue_review(**columns):
    return make.review(make.agreement(renewal_due=make.day(-3), **columns))


def test_each_person_gets_their_own_rows_from_the_same_address():
    alder, cedar = overdue_review(), overdue_review(office="CEDAR")

    assert overdue_for(Desk("state.lead")) == {alder.pk, cedar.pk}
    assert overdue_for(Desk("supervisor")) == {alder.pk}
    assert overdue_for(Desk("outsider")) == {cedar.pk}
    assert overdue_for(Desk("birch.worker")) == set()


def test_a_list_and_its_counts_follow_a_restriction_at_once():
    review, shut_out, let_in = overdue_review(), Desk("supervisor"), Desk("supervisor2")
    assert overdue_for(shut_out) == overdue_for(let_in) == {review.pk}

    make.restrict(review.agreement, to=["caseworker", "supervisor2"])

    assert overdue_for(shut_out) == set()
    assert overdue_for(let_in) == {review.pk}


def test_a_list_and_its_counts_follow_a_revocation_at_once():
    alder, cedar = overdue_review(), overdue_review(office="CEDAR")
    desk = Desk("dual")
    assert overdue_for(desk) == {alder.pk, cedar.pk}
    assert "Alder County" in desk.read(OVERDUE)

    held = OfficeGrant.objects.get(user=desk.person, permission__codename="auditor")
    Desk("admin").do("grant.revoke", desk.person, grant=held.pk, reason="Moved")

    assert overdue_for(desk) == {cedar.pk}
    assert "Alder County" not in desk.read(OVERDUE)


def test_a_list_and_its_counts_follow_the_date():
    review = make.review(make.agreement(renewal_due=make.day(1)))
    assert overdue_for(Desk("supervisor")) == set()

    with time_machine.travel(timezone.now() + timedelta(days=3)):
        assert overdue_for(Desk("supervisor")) == {review.pk}


def test_no_request_is_kept_with_the_statements_that_it_compiled():
    request = weakref.ref(Desk("supervisor").get("/").wsgi_request)
    Desk("caseworker").get("/")  # Django's test signals hold on to the latest.
    gc.collect()
    assert request() is None
