import re

import pytest

from tests.support import make
from tests.support.cast import person
from tests.support.desk import Desk, records_in
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.dashboard.trend import overdue_trend

pytestmark = pytest.mark.usefixtures("agency")


def trend_for(username):
    offices = overdue_trend(AccessContext.of(Actor.of(person(username))))
    return {office.name: office.counts[-4:] for office in offices}


def test_a_supervisor_sees_what_they_can_approve_with_the_most_money_first():
    small, large, middling = (
        make.submitted(make.agreement(monthly_amount=amount)) for amount in ("90", "1000", "500")
    )
    make.submitted(make.agreement(monthly_amount="2000"), by="supervisor")
    make.submitted(make.agreement(monthly_amount="3000", office="CEDAR"))

    assert records_in(Desk("supervisor").get("/")) == [large.pk, middling.pk, small.pk]


def test_a_caseworker_sees_returned_findings_before_earlier_reviews():
    early = make.review(make.agreement(renewal_due=make.day(-5)))
    returned = make.submitted()
    Desk("supervisor").do("review.return", returned, reason="Unsigned")
    make.submitted()

    assert records_in(Desk("caseworker").get("/")) == [returned.pk, early.pk]


def test_the_trend_counts_a_review_in_each_week_that_it_was_overdue():
    make.agreement(renewal_due=make.day(-15))
    make.agreement(renewal_due=make.day(-7), office="BIRCH")
    make.agreement(renewal_due=make.day(0))
    make.notice(make.agreement(renewal_due=make.day(-30)), completed_on=make.day(-10))

    assert trend_for("regional") == {"Alder County": [1, 2, 1, 1], "Birch County": [0, 0, 0, 1]}
    assert trend_for("auditor") == trend_for("regional")
    assert "Alder County 1 0 Birch County 1 +1" in Desk("regional").read("/trend/")


def test_the_trend_leaves_out_other_offices_and_restricted_cases():
    make.agreement(renewal_due=make.day(-1), office="CEDAR")
    make.restrict(make.agreement(renewal_due=make.day(-1)), to=["supervisor"])

    assert trend_for("supervisor") == {"Alder County": [0, 0, 0, 1]}
    assert trend_for("supervisor2") == trend_for("regional") == {}


def menu_of(username):
    menu = re.search(r'<nav aria-label="Sections">(.*?)</nav>', Desk(username).get("/").text, re.S)
    return re.findall(r">([^<>]+)</a>", menu[1])


def test_a_menu_has_the_pages_of_each_role_once_in_the_order_of_the_work():
    assert menu_of("finance") == ["Home", "Payments", "Payer transfers", "Agreements"]
    assert "Cutover" not in menu_of("caseworker")
    assert menu_of("dual") == list(dict.fromkeys(menu_of("supervisor") + menu_of("auditor")))


def test_an_auditor_is_not_given_the_work_of_the_office():
    home = Desk("auditor").read("/")

    assert "Overdue reviews" in home
    assert "Awaiting approval" not in home
