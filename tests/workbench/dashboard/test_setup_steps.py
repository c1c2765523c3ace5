"""A step of setting up counts as done only when the records show it."""

import pytest

from tests.support import make, stuck
from tests.support.cast import person
from tests.support.desk import Desk

pytestmark = pytest.mark.usefixtures("agency")


def home():
    return Desk("admin").read("/")


def test_the_agency_is_named_once_it_has_a_published_name_in_each_language():
    assert "its name in: English, Korean, Spanish." in home()
    make.change_policy(("Your subsidy office", "Family Services"))
    assert "its name in: Korean, Spanish." in home()

    Desk("admin").do("policy.name_agency", name_en="A", name_ko="B", name_es="C")
    assert "Name your agency To do" in home()


def test_a_disabled_administrator_is_not_a_second_one():
    assert "second administrator Done" in home()
    Desk("admin").do("person.disable", person("admin2"), reason="Left")
    assert "second administrator To do" in home()


def test_a_test_that_bounced_does_not_count():
    assert "Send a test: Email To do A supervisor:" in home()
    row = stuck.rehearsal()
    assert "Send a test: Email Done" in home()
    Desk("supervisor").do("delivery.find", row, arrived="no", evidence="It bounced.")
    assert "Send a test: Email To do" in home()


def test_only_email_is_asked_for_before_it_is_set_up():
    assert "Connect your mail server To do Whoever runs the server:" in home()
    assert "Go live: Email To do You:" in home()
    assert "Telegram" not in home()
