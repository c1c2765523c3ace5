import csv
from datetime import timedelta

import pytest

from deliveries.recipients.models import Recipient
from reviews.payments import jobs, queries
from reviews.payments.models import Adjustment, Batch, BatchLine, Month, Payment
from tests.support import cast, make, payments
from tests.support.desk import Desk, action_url, records_in, text, token_in
from tests.support.payments import month
from tests.support.races import at_once, holding, in_background, wait_for_waiters
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options

pytestmark = pytest.mark.usefixtures("agency")


def release_form(username="finance"):
    return Desk(username).open("batch.release", Month.of(month()))


def download(batch, username="finance"):
    return Desk(username).get(f"{batch.get_absolute_url()}file/")


def states():
    return list(
        Payment.objects.filter(month=month()).order_by("pk").values_list("state", flat=True)
    )


def test_finance_releases_a_month_downloads_its_file_and_records_it_as_disbursed():
    first, _second = payments.calculated(2)
    payments.calculated(payee_id="")
    finance, form = Desk("finance"), release_form()
    assert "Payments2 Total$1,200.00 Blocked, and left out" in text(form.page)

    assert form.send(count="2", total="$1,200.00").status_code == 302
    batch = Batch.objects.get()
    rows = list(csv.DictReader(b"".join(download(batch)).decode("utf-8-sig").splitlines()))
    page = finance.do("batch.disburse", batch, reference="Transfer 12")

    assert len(rows) == 2
    assert rows[0] == {
        "batch": str(batch.pk),
        "payment": str(payments.payment(first).pk),
        "reference": str(first),
        "month": f"{month():%Y-%m}",
        "kind": "monthly",
        "payee_id": first.caregiver.payee_id,
        "payee": first.caregiver.name,
        "amount": "600.00",
        "currency": "USD",
    }
    assert states() == ["disbursed", "disbursed", "due"]
    assert "File downloaded Finance" in page
    assert "Payment released by Finance" in finance.read(payments.payment(first))
    assert download(batch).status_code == 409


@pytest.mark.parametrize(("count", "total"), [("1", "1200"), ("2", "1200.01")])
def test_a_wrong_count_or_total_releases_nothing_and_keeps_what_was_typed(count, total):
    payments.calculated(2)

    refused = release_form().send(count=count, total=total)

    assert refused.status_code == 409
    assert "It is now 2, for $1,200.00 in all" in text(refused)
    assert f'value="{total}"' in refused.text
    assert not Batch.objects.exists()
    assert release_form().send(count="2", total="1200").status_code == 302


def test_a_month_that_has_not_ended_cannot_be_released():
    (agreement,) = payments.calculated()
    for code, subject in [
        ("batch.release", Month.of(month(0))),
        ("payment.release", payments.payment(agreement, 0)),
    ]:
        page = Desk("finance").get(action_url(code, subject))
        assert "once their month has ended" in text(page)
        assert not token_in(page)


def test_a_batch_is_exported_and_then_an_agreement_is_amended():
    (agreement,) = payments.calculated()
    batch, finance = payments.released(), Desk("finance")
    exported = b"".join(download(batch))

    payments.amend(agreement, "650.00")
    with make.past_the_guards():
        Recipient.objects.update(name="Renamed")
    jobs.catch_up()

    assert b"".join(download(batch)) == exported
    assert "1 payment's agreement has changed since the release" in finance.read(batch)
    assert not Adjustment.objects.exists()

    finance.do("batch.disburse", batch)
    jobs.catch_up()

    paid = payments.payment(agreement)
    assert (paid.amount, paid.state, Adjustment.objects.get().amount) == (600, "disbursed", 50)


def test_a_withdrawn_batch_frees_its_payments_and_lets_a_waiting_change_through():
    amended, _other = payments.calculated(2)
    batch, finance = payments.released(), Desk("finance")
    payments.amend(amended, "650.00")
    jobs.catch_up()
    form = finance.open("batch.withdraw", batch)

    assert "Confirm that the bank will pay none" in text(form.send(reason="A wrong amount"))
    assert form.send(reason="A wrong amount", unpaid="on").status_code == 302
    jobs.catch_up()

    assert states() == ["void", "due", "due"]
    assert download(batch).status_code == 409
    assert payments.released().total == 1250
    assert len(records_in(finance.get(batch))) == 2


def test_a_name_that_looks_like_a_formula_stays_text_in_the_file():
    payments.calculated(recipient="=1+1")
    assert b",'=1+1," in b"".join(download(payments.released()))


def test_of_two_releases_at_once_one_is_made():
    agreement, _other = payments.calculated(2)
    one, other = release_form("finance"), release_form("finance2")
    single = Desk("finance2").open("payment.release", payments.payment(agreement))

    responses = at_once(
        lambda: one.send(count=2, total=1200), lambda: other.send(count=2, total=1200), single.send
    )

    assert sorted(response.status_code for response in responses) == [302, 409, 409]
    assert BatchLine.objects.count() == Batch.objects.get().count


def test_a_batch_is_disbursed_or_withdrawn_but_not_both():
    payments.calculated()
    batch = payments.released()
    disburse = Desk("finance").open("batch.disburse", batch)
    withdraw = Desk("finance2").open("batch.withdraw", batch)

    responses = at_once(disburse.send, lambda: withdraw.send(reason="Lost", unpaid="on"))

    codes = [response.status_code for response in responses]
    assert (codes, states()) in [([302, 409], ["disbursed"]), ([409, 302], ["due"])]


@pytest.mark.parametrize("suspension_is_first", [True, False])
def test_a_release_that_races_a_suspension_never_loses_the_difference(suspension_is_first):
    (agreement,) = payments.calculated()
    release, suspend = release_form(), Desk("supervisor").open("agreement.suspend", agreement)
    works = [
        lambda: release.send(count=1, total=600),
        lambda: suspend.send(reason="temporarily_absent", on=month() + timedelta(days=10)),
    ]

    futures = []
    with holding(agreement.case):
        for work in reversed(works) if suspension_is_first else works:
            futures.append(in_background(work))
            wait_for_waiters(len(futures))
    codes = [future.result().status_code for future in futures]
    jobs.catch_up()

    if suspension_is_first:
        assert (codes, payments.payment(agreement).days) == ([302, 409], 10)
    else:
        assert (codes, states()) == ([302, 302], ["released"])
        Desk("finance").do("batch.disburse", Batch.objects.get())
        jobs.catch_up()
        assert Adjustment.objects.get().amount < 0


def test_a_month_too_large_for_one_batch_takes_several(monkeypatch):
    monkeypatch.setattr(queries, "MOST_IN_A_BATCH", 2)
    payments.calculated(3)
    assert "only part of the 3 that are due" in text(release_form().page)

    assert [payments.released().count, payments.released().count] == [2, 1]


def test_a_restricted_case_is_hidden_from_finance_and_shown_to_its_supervisor():
    hidden, _open = payments.calculated(2)
    make.restrict(hidden, to=["supervisor"])
    supervisor, held_up = Desk("supervisor"), "/payments/held-up/?tab=restricted"

    assert payments.released().count == 1
    page = Desk("finance").read("/payments/")
    assert "0 Due$0.00 1 Released$600.00" in page
    assert str(hidden) not in page
    assert records_in(supervisor.get(held_up)) == [hidden.pk]
    assert "finance is given access" in supervisor.read(hidden)

    make.restrict(hidden, to=["finance2"])
    batch = payments.released(by="finance2")

    assert records_in(supervisor.get(held_up)) == []
    assert [download(batch, who).status_code for who in ("finance2", "finance")] == [200, 404]
    assert str(batch) not in Desk("finance").read("/payments/")


def test_a_batch_can_be_settled_after_one_of_its_cases_is_restricted():
    (agreement,) = payments.calculated()
    batch = payments.released()
    make.restrict(agreement, to=["supervisor"])

    assert download(batch).status_code == 403
    assert str(agreement) not in Desk("finance").do("batch.disburse", batch)
    assert states() == ["disbursed"]


def test_a_regions_finance_officer_releases_and_sees_only_that_region():
    username = "cedar.worker"
    grant = {"name": cast.name_of(username), "email": f"{username}@example.org", "office": "R-N"}
    import_rows("staff", [{"username": username, "role": "finance", **grant}], Options())
    (north,) = payments.calculated()
    # They read this one as its caseworker, but hold no finance role there.
    payments.calculated(office="CEDAR")

    theirs = payments.released(by=username)
    assert "your offices only" in Desk(username).read("/payments/")
    assert [line.payment.agreement for line in theirs.lines.all()] == [north]

    the_states = payments.released()
    assert the_states.count == 1
    assert records_in(Desk(username).get("/payments/batches/")) == [theirs.pk]
    assert download(the_states, username).status_code == 404
    assert "recorded as paid" in Desk(username).do("batch.disburse", theirs)
