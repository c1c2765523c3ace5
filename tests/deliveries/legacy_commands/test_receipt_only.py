import pytest

from deliveries.hold_api.models import Hold
from tests.support import holds, make, older
from tests.support.desk import Desk, text
from tests.support.holds import BODY, said
from tests.support.older import EVIDENCE

pytestmark = pytest.mark.usefixtures("agency")


def served(**fields):
    recorded = {"key": "old-1", "reference": BODY["reference"], "body": BODY, **fields}
    return older.imported("-", direction="served", **recorded)


def mapped(program, **fields):
    command = served(receipt=older.receipt("1040.50"), **fields)
    Desk("release").do("older.success", command, client=program.client.pk, **EVIDENCE)
    return command


def ask(program, body=BODY, key="old-1", **options):
    return program.post("holds", body, key=key, version=None, **options)


def test_its_client_gets_the_imported_receipt_for_an_equal_body_even_in_a_pause():
    mapped(program := holds.creator())
    make.pause()

    answer = ask(program, dict(reversed(BODY.items())))

    assert answer.status_code == 201
    assert answer.text == '{"id": "old-7", "amount": "1040.50", "state": "paid"}'
    for other in (BODY | {"amount": "1040.5"}, b"\xff"):
        assert said(ask(program, other)) == (409, "identity-conflict")
    assert ask(program, key="new-1").status_code == 400
    assert not Hold.objects.exists()


def test_nobody_else_learns_that_the_key_exists():
    mapped(program := holds.creator())
    other = holds.creator("other")

    assert ask(other).text == ask(other, key="unknown").text == ask(other, {}).text
    assert ask(holds.binder()).status_code == 403
    assert ask(program, headers={"Authorization": None}).status_code == 401


def test_many_take_the_client_that_their_caller_was_mapped_to():
    mapped(program := holds.creator())
    rows = [
        served(key=key, caller=by, receipt=older.receipt())
        for key, by in (("a", "old-batch"), ("b", "unmapped"))
    ]
    Desk("release").do("older.success_many", rows=rows, **EVIDENCE)
    assert [ask(program, key=key).status_code for key in "ab"] == [201, 400]


def test_quarantine_answers_nothing():
    command = mapped(program := holds.creator())
    Desk("release").do("older.quarantine", command, **EVIDENCE)
    assert ask(program).status_code == 400


def test_one_client_cannot_be_given_two_commands_with_one_key():
    mapped(program := holds.creator())
    form = Desk("release").open("older.success", served(caller="b", receipt=older.receipt()))
    assert "already has this request ID" in text(form.send(client=program.client.pk, **EVIDENCE))


def test_neither_its_key_nor_its_reference_can_be_paid_again_in_the_new_protocol():
    mapped(program := holds.creator())

    assert said(program.create("old-1", reference="R-2")) == (409, "identity-conflict")
    assert said(program.create()) == (409, "reference-taken")
    assert holds.creator("other", organization="elsewhere").create().status_code == 201


def test_a_quarantined_reference_is_free_once_it_is_proven_not_done():
    command, program = served(), holds.creator()
    assert said(program.create()) == (409, "reference-taken")
    older.not_done(command)
    assert program.create().status_code == 201
