from uuid import uuid4

import pytest

from deliveries.hold_api.models import Hold
from tests.support import holds
from tests.support.desk import Desk, text
from tests.support.holds import said
from tests.support.restores import reopen, restored, table

pytestmark = pytest.mark.usefixtures("agency")


def told(hold, state, **more):
    return {"id": hold, "client": "creator", **holds.BODY, "state": state, **more}


def give(restore, *rows):
    return Desk("finance").open("restore.list_served", restore).send(file=table(*rows))


@pytest.mark.parametrize("backup_had", ["nothing", "it live", "another live"])
def test_a_hold_that_was_bound_since_stays_bound_to_its_intent(backup_had):
    creator, binder = holds.creator(), holds.binder()
    live = backup_had != "nothing" and creator.hold()
    hold = live if backup_had == "it live" else str(uuid4())
    restore = restored()
    for _again in range(2):
        assert give(restore, told(hold, "bound", bind_intent="fence-1")).status_code == 302
    reopen(restore)
    assert said(creator.create()) == (409, "reference-taken")
    assert said(binder.bind(hold)) == (200, "bound")
    assert said(binder.bind(hold, "fence-2")) == (409, "already-bound")
    assert said(binder.settle(hold)) == (200, "committed")
    assert Hold.objects.filter(state__in=["live", "bound"]).count() == 1


def test_a_forgotten_settlement_still_holds_and_a_forgotten_live_hold_can_be_settled():
    creator, binder = holds.creator(), holds.binder()
    settled, forgotten = creator.hold(), str(uuid4())
    restore = restored()
    give(
        restore,
        told(settled, "live", noncommit_intent="fence-1"),
        told(forgotten, "live", reference="R-2"),
    )
    reopen(restore)
    assert said(binder.bind(settled)) == (409, "intent-settled")
    assert said(binder.settle(forgotten)) == (200, "noncommit")
    assert creator.create(reference="R-2").status_code == 201


def test_a_list_that_contradicts_what_is_remembered_changes_nothing():
    bound = holds.creator().hold()
    holds.binder().bind(bound)
    restore, good = restored(), told(str(uuid4()), "released", reference="R-2")
    faults = {
        "ended in a different way": told(bound, "bound", bind_intent="fence-2"),
        "has different details, or": told(bound, "bound", bind_intent="fence-1", amount="1.00"),
        "Another reservation with this reference": told(
            str(uuid4()), "bound", bind_intent="fence-2"
        ),
        "Fill in bind_intent": told(str(uuid4()), "bound"),
        "not a UUID": told("7", "live"),
        "No API client": told(str(uuid4()), "live", client="stranger"),
        "called stranger. Its id is not a UUID. “n/a” is not an amount": told(
            "7", "live", client="stranger", amount="n/a"
        ),
        "column amount: This cannot be blank. Row 3: Its id is not a UUID.": told(
            "7", "live", amount=""
        ),
        "code of three letters": told(str(uuid4()), "live", currency="dollars"),
        "above zero": told(str(uuid4()), "live", amount="($5.00)"),
        "could mean 1040 or 1.040": told(str(uuid4()), "live", amount="1.040", currency="USD"),
        "An earlier row has different details": good | {"state": "live"},
    }
    for sentence, row in faults.items():
        response = give(restore, good, row)
        assert (response.status_code, sentence in text(response)) == (422, True), text(response)
    assert Hold.objects.count() == 1
    assert give(restore, good).status_code == 302


def test_a_holds_amount_may_be_written_as_a_spreadsheet_saves_it():
    holds.creator()
    spellings = [("$1,040.50", "USD"), ("1040,5", "usd"), ("1.040,50 €", "EUR"), ("1.040", "KWD")]
    rows = [
        told(str(uuid4()), "released", reference=f"R-{number}", amount=amount, currency=currency)
        for number, (amount, currency) in enumerate(spellings)
    ]
    assert give(restored(), *rows).status_code == 302
    stored = Hold.objects.order_by("reference")
    assert [f"{hold.amount} {hold.currency}" for hold in stored] == [
        "1040.50 USD",
        "1040.50 USD",
        "1040.50 EUR",
        "1.040 KWD",
    ]
