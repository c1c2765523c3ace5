from functools import partial

import pytest

from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.agreements.notices.kinds import find_obstacles
from tests.support import cast, make, races
from tests.support.desk import Desk, text
from tests.support.lifecycle import application, dues, fresh, new_caregiver, notices
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months
from workbench.authority.models import Office

pytestmark = pytest.mark.usefixtures("agency")

NOBODY_NEW = {"name": "", "payee_id": "", "address": ""}


def creating(username="caseworker", office="ALDER"):
    return Desk(username).open("agreement.create", Office.objects.get(code=office))


def test_a_new_agreement_is_pending_with_no_review_and_no_notice():
    assert creating().send(**application(status="active")).status_code == 302

    agreement = Agreement.objects.get()
    assert (agreement.status, dues(agreement), notices(agreement)) == ("pending", {}, [])
    assert "new@example.org" in Desk("caseworker").read(agreement.caregiver)
    Desk("supervisor").do("agreement.activate", agreement, on=make.today())


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"programme": "relative-care"}, "takes no new agreements"),
        ({"reference": "old-1"}, "Another agreement has this reference"),
        ({"payee_id": "OLD"}, "already has that payee ID"),
        ({"payee_id": ""}, "Enter the payee ID"),
        ({"known": "OLD"}, "not both"),
        ({"consent": ""}, "an email address and their consent"),
        ({"address": "nobody"}, "valid email address"),
        ({"monthly_amount": "-1"}, "cannot be negative"),
        ({"start_date": "2002-01-01"}, "within a year"),
        ({**NOBODY_NEW, "known": "Hand"}, "the one you mean: Old Hand (OLD)"),
        ({**NOBODY_NEW, "known": "FAR"}, "No caregiver that you can see"),
    ],
)
def test_a_faulty_application_says_why_and_keeps_what_was_typed(changes, why):
    make.agreement(reference="OLD-1", payee_id="OLD", recipient="Old Hand")
    make.agreement(office="CEDAR", payee_id="FAR")
    form = creating()

    response = form.send(**application(**changes))

    assert response.status_code == 422
    assert why in text(response)
    assert 'value="New Child"' in response.text
    assert form.send(**application()).status_code == 302


@pytest.mark.parametrize("known", ["OLD", "old hand"])
def test_siblings_share_a_caregiver_named_by_payee_id_or_name(known):
    elder = make.agreement(payee_id="OLD", recipient="Old Hand")
    creating().send(**application(**NOBODY_NEW, known=known))
    assert Agreement.objects.latest("pk") != elder
    assert Recipient.objects.get().ties.count() == 2


def test_two_offices_racing_for_one_reference_make_one_agreement():
    owner = cast.person("state.lead").pk
    forms = [creating("state.lead", office) for office in ("ALDER", "BIRCH")]
    responses = races.at_once(*(partial(f.send, **application(owner=owner)) for f in forms))
    assert sorted(response.status_code for response in responses) == [302, 422]


def test_each_month_stays_with_the_caregiver_who_had_it():
    agreement, desk = make.agreement(), Desk("supervisor")
    months = [add_months(make.today().replace(day=1), back) for back in (-2, -1, 0)]
    first = agreement.caregiver.payee_id
    code = "agreement.change_caregiver"

    desk.do(code, agreement, **new_caregiver(first_month=f"{months[1]:%Y-%m}"))
    form = desk.open(code, agreement)
    assert form.send(known=first, first_month=f"{months[0]:%Y-%m}").status_code == 422
    assert form.send(known=first, first_month=f"{months[2]:%Y-%m}").status_code == 302

    assert [fresh(agreement).payee_for(month).payee_id for month in months] == [first, "N-1", first]


def test_a_former_caregiver_is_told_only_that_and_not_who_follows_them():
    agreement = make.agreement()
    waiting = make.notice(agreement)
    answers = new_caregiver(first_month=f"{make.today():%Y-%m}")

    Desk("supervisor").do("agreement.change_caregiver", agreement, **answers)

    farewell = notices(agreement)[-1]
    assert farewell.recipient == agreement.caregiver
    assert "New Caregiver" not in farewell.body
    assert find_obstacles(notices(agreement), AccessContext.of(HOST)) == {waiting.pk: "moot"}
