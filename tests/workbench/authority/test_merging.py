"""An edit form that went stale does not undo the change that made it stale."""

import pytest
from django.utils import timezone
from django.utils.datastructures import MultiValueDict

from tests import matrix
from tests.support import cast, make
from tests.support.answers import DONE, STALE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.models import CaseGrant
from workbench.ui import merging

matrix.load()

pytestmark = pytest.mark.usefixtures("agency")


def both_open(code, subject, *usernames):
    return [Desk(username).open(code, subject) for username in usernames]


def test_fields_that_were_left_alone_take_the_other_persons_change():
    caregiver = make.agreement().caregiver
    mine, theirs = both_open("recipient.change", caregiver, "supervisor", "supervisor2")
    assert (
        answer(send_again(theirs.desk, theirs.page, address="moved@example.org", consent=[]))
        == DONE
    )

    page = send_again(mine.desk, mine.page, language="ko")

    assert answer(page) == STALE
    assert "to match the other change: Email address" in text(page)
    assert answer(send_again(mine.desk, page)) == DONE
    caregiver.refresh_from_db()
    assert (caregiver.address, caregiver.consent) == ("moved@example.org", False)
    assert caregiver.language == "ko"


def test_a_field_that_both_changed_keeps_mine_and_shows_theirs():
    mine, theirs = both_open("person.edit", cast.person("caseworker"), "admin", "admin2")
    send_again(theirs.desk, theirs.page, name="Their Spelling", reason="Asked")
    page = send_again(mine.desk, mine.page, name="My Spelling", reason="Asked")
    assert "your answers replace theirs. NameTheir Spelling" in text(page)
    assert filled_in(page)["name"] == ["My Spelling"]


def test_someone_who_was_shut_out_meanwhile_is_not_let_back_in():
    agreement = make.agreement()
    names = ["supervisor", "supervisor2", "caseworker", "caseworker2", "finance"]
    first, second, owner, shut_out, added = (cast.person(name).pk for name in names)
    make.restrict(agreement, to=names[:4])
    mine, theirs = both_open("agreement.restrict", agreement, "supervisor", "supervisor2")
    assert answer(send_again(theirs.desk, theirs.page, people=[first], note="Related")) == DONE

    page = send_again(mine.desk, mine.page, people=[second, shut_out, added], note="To pay")

    assert answer(send_again(mine.desk, page)) == DONE
    assert set(CaseGrant.objects.values_list("user", flat=True)) == {first, second, owner, added}


@pytest.mark.parametrize("code", ["cutover.edit", "client.change", "review.submit", "person.edit"])
def test_a_form_that_is_sent_as_it_opened_is_seen_to_be_unchanged(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt, desk = set_up(), Desk(min(allowed))
    sent = filled_in(desk.open(code, attempt.subject, rows=attempt.rows).page)
    access, action = AccessContext.of(Actor.of(desk.person)), ACTIONS[code]
    subject = attempt.subject and action.subject.load(access, attempt.subject.pk)
    form = action.form(MultiValueDict(sent), access=access, subject=subject)
    with timezone.override(access.policy.agency.time_zone):
        pairs = [
            (merging.as_sent(field, field.data), merging.as_sent(field, field.initial))
            for field in form
            if field.initial is not None
        ]
    assert {sent == opened for sent, opened in pairs} == {True}
