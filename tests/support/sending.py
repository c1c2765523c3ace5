"""Rows for any channel, and what became of them."""

import asyncio
from collections import Counter

import uvloop

from deliveries import events
from deliveries.ledger import store
from deliveries.ledger.models import Delivery
from deliveries.notices import Notice
from reviews.agreements.models import Agreement
from tests.support import make
from tests.support.races import PATIENCE_SECONDS, wait_until
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import HOST
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority

UNSETTLED = ("prepared", "sending", "delivered")


def proof_of(current, code, subject=None):
    """For a test of the store alone. Who may hold each proof is the matrix's matter."""
    return Proof(current, ACTIONS[code], subject, None)


def notices(many, of=None, *, kind="test", about="", **columns):
    """Each has a subject of its own, by which a receiver's log tells them apart."""
    agreement = Agreement.objects.get(pk=(of or make.agreement(**columns)).pk)
    to, first = agreement.caregiver, Delivery.objects.count()
    with authority("install", actor=HOST) as current:
        proof = proof_of(current, "review.approve", agreement)
        words = [
            Notice(kind, to, to.route, "en", f"No. {first + n}", "Hello", "") for n in range(many)
        ]
        return store.prepare([store.Draft(proof, each, agreement.case, about) for each in words])


def published(many=1, case=None):
    with authority("install", actor=HOST) as current:
        proof = current.prove()
        events.publish([events.Event(proof, "test.happened", {"n": n}, case) for n in range(many)])
    return list(Delivery.objects.filter(kind=events.KIND).order_by("pk"))


def states(**which):
    return Counter(Delivery.objects.filter(**which).values_list("state", flat=True))


def settled(**which):
    wait_until(lambda: not Delivery.objects.filter(state__in=UNSETTLED, **which).exists())
    return states(**which)


def call(transport, *, seconds=PATIENCE_SECONDS, **pins):
    """Open a connection, send one row and close it, with no database."""
    words = {"subject": "A notice", "body": "Hello", "language": "en", "message_id": "<1@here>"}

    async def send():
        connection = transport.connection()
        try:
            await connection.get_ready()
            deadline = asyncio.get_running_loop().time() + seconds
            return await connection.send(Delivery(**words | pins), deadline=deadline)
        finally:
            await connection.close()

    return uvloop.run(send())
