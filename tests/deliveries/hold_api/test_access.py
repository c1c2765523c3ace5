from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.utils import timezone

from deliveries.protocol import tokens
from tests.support import holds, make, snapshot
from tests.support.desk import Desk, text
from tests.support.holds import BODY, Program, said

STRANGER = 401, "unauthenticated"


def whole(response):
    return response.status_code, response.content, dict(response.headers)


@pytest.mark.parametrize("scope", ["create", "bind", "evidence", "settle"])
def test_each_scope_is_refused_on_the_other_three_policies(creator, scope):
    hold, program = creator.hold(), Program("narrow", scope)
    policies = {
        "create": lambda: program.create(reference="R-2"),
        "bind": lambda: program.bind(hold),
        "evidence": lambda: program.evidence(hold),
        "settle": lambda: program.settle(hold),
    }
    own = policies.pop(scope)
    before = snapshot.business()

    assert [said(call()) for call in policies.values()] == [(403, "forbidden")] * 3
    assert said(program.release(hold))[0] == (404 if scope == "create" else 403)
    assert snapshot.business() == before
    assert own().status_code in (200, 201)


@pytest.mark.parametrize("call", ["bind", "settle", "evidence"])
def test_another_organizations_hold_looks_just_like_no_hold(creator, binder, call):
    hold = creator.hold()
    outsider = getattr(holds.binder("outsider", organization="other"), call)

    assert whole(outsider(hold)) == whole(outsider(uuid4()))
    assert said(outsider(hold)) == (404, "not-found")
    assert getattr(binder, call)(hold).status_code == 200


@pytest.mark.parametrize("code", ["client.revoke", "client.revoke_key", "organization.revoke"])
def test_a_revoked_caller_learns_nothing_of_its_keys_even_in_a_pause(creator, code):
    creator.hold(key="spent")
    client = creator.client
    make.pause()
    subject = client.organization if code.startswith("organization") else client

    Desk("admin").do(code, subject, reason="Ended", key=client.keys.get().pk)

    answers = [creator.create("spent"), creator.create("spent", payee="B"), creator.create("new")]
    assert said(answers[0]) == STRANGER
    assert [whole(each) for each in answers] == [whole(Client().post("/api/v2/holds"))] * 3


def test_a_client_that_lost_a_scope_gets_no_receipt_until_it_has_it_again(creator, binder):
    first = binder.bind(hold := creator.hold(), key="k")
    admin = Desk("admin")

    admin.do("client.change", binder.client, scopes=["hold.settle"], calls_a_minute=100)
    assert said(binder.bind(hold, key="k")) == (403, "forbidden")

    admin.do("client.change", binder.client, scopes=["hold.bind"], calls_a_minute=100)
    assert binder.bind(hold, key="k").content == first.content


def test_a_key_is_rotated_with_no_gap_and_receipts_outlive_it(creator):
    first = creator.create("k")
    admin, client = Desk("admin"), creator.client
    old, new = creator.private_key, tokens.new_private_key()
    old_id = client.keys.get().pk

    def status_with(key):
        creator.private_key = key
        return creator.create("k").status_code

    admin.do("client.add_key", client, public_key=tokens.public_half(new))
    assert (status_with(old), status_with(new)) == (201, 201)
    admin.do("client.revoke_key", client, key=old_id, reason="Rotated")
    assert (status_with(old), status_with(new)) == (401, 201)
    assert creator.create("k").content == first.content


def test_a_token_for_another_installation_or_from_another_clients_key_is_useless(creator, binder):
    elsewhere = tokens.sign(creator.private_key, client="creator", audience="urn:workbench:other")
    headers = {"Authorization": f"Bearer {elsewhere}"}
    assert said(creator.post("holds", BODY, headers=headers)) == STRANGER

    creator.private_key = binder.private_key
    assert said(creator.create()) == STRANGER


def test_a_signed_in_person_is_a_stranger_to_the_api_and_a_client_to_the_pages(creator):
    response = Desk("finance").get("/api/v2/gate")

    assert (said(response), response["WWW-Authenticate"]) == (STRANGER, "Bearer")
    assert not response.cookies
    assert Client().get("/holds/", headers=creator.authorization()).status_code == 302


def test_a_client_over_its_rate_is_told_when_to_return_and_strangers_use_none_of_it(binder):
    slow = holds.creator(calls_a_minute=2)
    with time_machine.travel(timezone.now().replace(second=45), tick=False) as clock:
        forged = tokens.sign(binder.private_key, client="creator", audience="any")
        slow.post("holds", BODY, headers={"Authorization": f"Bearer {forged}"})
        assert [slow.get("gate").status_code for _ in range(2)] == [200, 200]

        over = slow.create("k")
        assert (said(over), over["Retry-After"]) == ((429, "rate-limited"), "15")
        assert binder.get("gate").status_code == 200
        clock.shift(timedelta(seconds=15))
        assert said(slow.create("k")) == (201, "live")


def test_no_table_holds_a_credential(creator):
    headers = creator.authorization()
    creator.post("holds", BODY, key="findable-key", headers=headers)
    mistake = Desk("admin").open("client.add_key", creator.client)
    assert "That is a private key" in text(mistake.send(public_key=creator.private_key))

    with connection.cursor() as cursor:
        rows = (f"SELECT t::text FROM {table} t" for table in snapshot.contents())
        cursor.execute(" UNION ALL ".join(rows))
        everything = str(cursor.fetchall())

    assert "findable-key" in everything
    assert headers["Authorization"].rpartition(".")[2] not in everything
    assert creator.private_key.splitlines()[1] not in everything
