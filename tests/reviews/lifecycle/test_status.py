import json
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.codes import Status
from reviews.lifecycle import store
from reviews.payments.models import QueuedMonth
from tests.support import cast, lifecycle, make, snapshot
from tests.support.desk import Desk, records_in, text
from tests.support.lifecycle import dues, fresh, notices
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST, Actor
from workbench.authority.clock import add_months
from workbench.authority.refusals import Invalid
from workbench.authority.transaction import authority

pytestmark = pytest.mark.usefixtures("agency")

NOTICES = {
    "activate": ["activated"],
    "decline": ["declined"],
    "amend": ["amended"],
    "suspend": ["suspended"],
    "terminate": ["terminated"],
    "expire": ["expired"],
    "reinstate": ["reinstated"],
    "reinstate_after_review": ["reinstated"],
    "record_per_diem": ["per_diem"],
    "change_caregiver": ["caregiver_begins", "caregiver_ends"],
    "transfer": ["transferred"],
    "correct_status": ["corrected"],
    "correct_terms": ["corrected"],
}


@pytest.mark.parametrize("name", NOTICES)
def test_a_decision_sends_the_notice_that_was_previewed_and_queues_its_months(name):
    code, desk = f"agreement.{name}", Desk("regional")
    agreement, answers = lifecycle.ready_for(code), lifecycle.answers_to(code)
    earlier, form = len(notices(agreement)), desk.open(code, agreement)
    before = snapshot.business()

    preview = replace(form, url=reverse("notice_preview", args=[code, agreement.pk])).send(
        **answers
    )

    assert snapshot.business() == before
    assert form.token in preview.text
    assert form.send(**answers).status_code == 302
    sent = notices(agreement)[earlier:]
    assert [each.kind for each in sent] == NOTICES[name]
    for each in sent:
        assert each.state == "prepared"
        assert " ".join(each.body.split()) in text(preview)
        assert "…" not in each.body
    queued = QueuedMonth.objects.filter(agreement=agreement, month=make.today().replace(day=1))
    assert queued.exists() == (name != "transfer")


def test_a_notice_is_in_the_caregivers_language_reason_and_all():
    agreement = make.agreement(language="ko")
    Desk("supervisor").do("agreement.expire", agreement, reason="aged_out", on=make.today())
    assert "아동이 나이 상한에 도달함." in notices(agreement)[0].body


def test_a_decision_says_so_when_its_notice_cannot_be_sent():
    agreement = make.agreement(consent="no", postal_address="")
    page = Desk("supervisor").do("agreement.expire", agreement, reason="aged_out", on=make.today())
    assert "cannot be sent: there is no address" in page


def test_activation_opens_the_first_reviews_from_its_date():
    agreement, on = lifecycle.in_status("pending"), make.day(-3)
    Desk("supervisor").do("agreement.activate", agreement, on=on)
    assert dues(agreement) == {"paper": add_months(on, 6), "renewal": add_months(on, 12)}


def test_an_application_that_starts_later_can_be_amended_and_declined_but_not_yet_activated():
    agreement = make.agreement(status="pending", renewal_due="", start_date=make.day(3))
    desk = Desk("supervisor")
    assert "This agreement cannot start before" in desk.read(agreement)

    desk.do("agreement.amend", agreement, monthly_amount="100")
    desk.do("agreement.decline", agreement, reason="withdrawn", on=make.today())

    assert [each.kind for each in notices(agreement)] == ["declined"]


@pytest.mark.parametrize(("offset", "is_taken"), [(-6, False), (-5, True), (0, True), (1, False)])
def test_a_transition_is_dated_between_the_last_one_and_today(offset, is_taken):
    agreement = lifecycle.in_status("suspended", "temporarily_absent")
    form = Desk("supervisor").open("agreement.terminate", agreement)
    response = form.send(reason="death", whose_death="child", on=make.day(offset), note="As typed")
    assert response.status_code == (302 if is_taken else 422)
    assert is_taken or ("The date cannot be" in text(response) and "As typed" in text(response))
    assert bool(dues(agreement)) != is_taken


def test_an_amendment_leaves_the_reviews_where_they_are():
    agreement = make.agreement(paper_due=make.day(3))
    Desk("supervisor").do("agreement.amend", agreement, monthly_amount="1,000.50", on=make.day(-1))
    assert str(fresh(agreement).monthly_amount) == "1000.50"
    assert dues(agreement) == {"paper": make.day(3), "renewal": make.day(10)}


def test_a_forged_target_does_not_reinstate():
    agreement = lifecycle.reviewed()
    answers = {"status": "active", "reason": "death", "whose_death": "child", "on": make.today()}
    Desk("supervisor").do("agreement.terminate", agreement, **answers)
    assert fresh(agreement).status == "terminated"
    assert not fresh(agreement).is_reviewed


@pytest.mark.parametrize(
    ("status", "due", "is_taken"),
    [("active", -1, True), ("active", 0, False), ("suspended", -1, False)],
)
def test_overdue_is_a_reason_only_when_true_and_never_replaces_another(status, due, is_taken):
    agreement = lifecycle.in_status(status, renewal_due=make.day(due))
    form = Desk("supervisor").open("agreement.suspend", agreement)
    response = form.send(reason="review_overdue", on=make.today())
    assert response.status_code == (302 if is_taken else 422)


def test_a_county_reinstates_only_once_every_overdue_review_is_complete():
    agreement, desk = lifecycle.suspended_as_overdue(paper_due=make.day(-50)), Desk("supervisor")
    make.submitted(agreement, "paper")
    assert "The overdue review must be completed first" in desk.read(agreement)
    assert records_in(desk.get("/agreements/?tab=reinstate")) == []

    desk.do("review.approve", make.submitted(agreement))

    assert records_in(desk.get("/agreements/?tab=reinstate")) == [agreement.pk]
    form = desk.open("agreement.reinstate_after_review", agreement)
    assert f'value="{make.day(-5)}"' in form.page.text
    form.send(on=make.day(-5))
    assert fresh(agreement).status == "active"


def test_rescheduling_the_overdue_review_does_not_stand_for_completing_it():
    agreement = lifecycle.suspended_as_overdue()
    Desk("regional").do("review.reschedule", make.review(agreement), due_on=make.day(30))
    assert "The overdue review must be completed first" in Desk("supervisor").read(agreement)


def test_the_newest_reason_decides_who_reinstates():
    agreement, desk = lifecycle.reviewed(), Desk("supervisor")
    desk.do("agreement.suspend", agreement, reason="eligibility_in_question", on=make.today())

    assert "Reinstate This needs the supervisor role at this region's" in desk.read(agreement)
    Desk("regional").do("agreement.reinstate", agreement, on=make.today())


def test_reinstating_after_a_lapse_reopens_its_reviews_with_none_overdue():
    agreement, desk = lifecycle.suspended_as_overdue(paper_due=make.day(20)), Desk("regional")
    desk.do("agreement.terminate", agreement, reason="suspension_lapsed", on=make.today())

    desk.do("agreement.reinstate", agreement, on=make.today())

    assert dues(agreement) == {"renewal": make.today(), "paper": make.day(20)}
    assert make.review(agreement).previous.state == "superseded"


@pytest.mark.parametrize(
    ("findings", "kinds"),
    [
        ({}, ["reinstated"]),
        (
            {"outcome": "continued_with_changes", "monthly_amount": "700"},
            ["continued_with_changes", "reinstated"],
        ),
    ],
)
def test_approve_and_reinstate_is_one_step_from_the_suspension_date(findings, kinds):
    agreement, desk = lifecycle.suspended_as_overdue(), Desk("supervisor")
    review = make.submitted(agreement, **findings)
    page = desk.get(review)
    assert "review.approve_and_reinstate" in page.text
    assert f'value="{make.day(-5)}"' in page.text
    first, same, other = (desk.open("review.approve_and_reinstate", review) for _ in range(3))

    assert first.send(on=make.day(-6)).status_code == 422
    assert first.send(on=make.day(-5)).status_code == 302

    assert (fresh(agreement).status, fresh(agreement).status_since) == ("active", make.day(-5))
    assert same.send(on=make.day(-5)).status_code == 302
    assert other.send(on=make.today()).status_code == 409
    assert [each.kind for each in notices(agreement)] == kinds
    assert all(" ".join(each.body.split()) in text(page) for each in notices(agreement))


def test_approve_and_reinstate_keeps_the_floor_of_reinstating():
    review = make.submitted(lifecycle.suspended_as_overdue())
    entry = '"agreement.reinstate_after_review" = { supervisor = '
    make.change_policy((f'{entry}"county"', f'{entry}"regional"'))
    assert "Approve and reinstate" not in Desk("supervisor").read(review)
    assert "Approve and reinstate" in Desk("regional").read(review)


def test_a_per_diem_can_be_taken_back():
    agreement = make.agreement(programme="relative-rate", per_diem_from=make.day(-2))
    Desk("supervisor").do("agreement.record_per_diem", agreement, on="")
    assert fresh(agreement).per_diem_from is None
    assert [each.kind for each in notices(agreement)] == ["per_diem_removed"]


def test_a_transition_is_published_with_references_and_codes_only(settings):
    agreement = make.agreement()
    settings.WEBHOOKS = {"partner": None}
    answers = {"reason": "death", "whose_death": "child", "on": make.today(), "note": "Private"}
    Desk("supervisor").do("agreement.terminate", agreement, **answers)
    event = json.loads(Delivery.objects.get(kind="event").body)
    assert (event["type"], event["data"]) == (
        "agreement.terminated",
        {"reference": str(agreement), "reason": "death", "effective_on": str(make.today())},
    )


def test_a_batch_of_transitions_takes_no_query_per_row():
    def queries_for(many):
        ids = [each.pk for each in make.agreements(many, paper_due=make.day(1))]
        with authority("agreement.terminate", actor=Actor.of(cast.person("regional"))) as current:
            today = current.access.today
            changes = [
                store.StatusChange(current.prove(each), each, Status.TERMINATED, "death", today)
                for each in Agreement.objects.filter(pk__in=ids)
            ]
            with CaptureQueriesContext(connection) as queries:
                store.change_status(changes)
        return len(queries)

    assert queries_for(40) == queries_for(2)


def test_a_policy_cannot_drop_a_programme_in_use_or_a_reason_that_the_rules_name():
    make.agreement(programme="relative-care")
    policy = AccessContext.of(HOST).policy
    section = policy[Reviews]

    def without(programme):
        kept = {code: each for code, each in section.programmes.items() if code != programme}
        return section.model_copy(update={"programmes": kept})

    without("guardianship").check_proposal(policy)
    with pytest.raises(Invalid, match="relative-care"):
        without("relative-care").check_proposal(policy)
    with pytest.raises(Invalid, match="review_overdue"):
        section.model_copy(update={"reasons": {}}).check_proposal(policy)


def test_a_suspension_for_an_overdue_review_cannot_start_before_it_was_overdue():
    form = Desk("supervisor").open("agreement.suspend", make.agreement(renewal_due=make.day(-3)))
    assert form.send(reason="review_overdue", on=make.day(-3)).status_code == 422
    assert form.send(reason="review_overdue", on=make.day(-2)).status_code == 302


@pytest.mark.parametrize(
    ("name", "status"), [("supervisor", 200), ("finance", 403), ("outsider", 404)]
)
def test_only_those_who_may_act_can_preview(name, status):
    url = reverse("notice_preview", args=["agreement.assign", make.agreement().pk])
    assert Desk(name).client.post(url).status_code == status


@pytest.mark.parametrize("name", NOTICES)
def test_nonsense_in_every_field_is_refused_and_previewed_without_failing(name):
    code = f"agreement.{name}"
    agreement = lifecycle.ready_for(code)
    form = Desk("regional").open(code, agreement)
    preview = replace(form, url=reverse("notice_preview", args=[code, agreement.pk]))
    for nonsense in ("", "\0", "0001-01-01", "9" * 30):
        answers = dict.fromkeys(lifecycle.answers_to(code), nonsense)
        assert preview.send(**answers).status_code == 200
        assert form.send(**answers).status_code == 422
