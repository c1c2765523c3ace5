"""The webhook row of the channel table, and the events that it carries."""

import asyncio
from datetime import timedelta
from email.utils import format_datetime

import pytest
import standardwebhooks
from django.utils import timezone

from deliveries import events
from deliveries.ledger.models import Delivery
from deliveries.sending.channels import probe
from deliveries.transports.contract import Unreachable
from deliveries.transports.webhook import Webhook
from tests.support import make
from tests.support.desk import Desk
from tests.support.sending import call, proof_of, published
from tests.support.webhooks import SECRET, Partner
from workbench.authority.actors import HOST
from workbench.authority.proofs import Uncovered
from workbench.authority.transaction import authority


def test_the_reference_library_verifies_a_published_event(agency, partner):
    (row,) = published()
    assert call(Webhook("partner"), body=row.body, message_id=row.message_id).state == "delivered"
    ((headers, body),) = partner.received
    event = standardwebhooks.Webhook(SECRET).verify(body, headers)
    assert (event["type"], event["data"]) == ("test.happened", {"n": 0})
    assert headers["webhook-id"] == row.message_id
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRET).verify(body.replace(b":0}", b":1}"), headers)


@pytest.mark.parametrize(
    ("status", "state"),
    [
        *[(status, "delivered") for status in (200, 202, 299)],
        *[(status, "refused") for status in (400, 401, 404, 410, 429)],
        *[(status, "unknown") for status in (301, 307, 500, 503)],
    ],
)
def test_the_status_decides_and_no_redirect_is_followed(partner, status, state):
    partner.reply = (status, "A page", ("Location", "/elsewhere"))
    result = call(Webhook("partner"))
    assert (result.state, result.is_gone, len(partner.received)) == (state, status == 410, 1)


@pytest.mark.parametrize("fault", ["is_silent", "hangs_up"])
def test_a_timeout_or_a_reset_is_unknown_and_is_not_tried_again(partner, fault):
    setattr(partner, fault, True)
    assert (call(Webhook("partner"), seconds=1.5).state, len(partner.received)) == ("unknown", 1)


def test_nothing_is_written_after_the_deadline(partner):
    assert (call(Webhook("partner"), seconds=-1).state, partner.received) == ("refused", [])


def test_failing_to_connect_claims_nothing_or_else_is_a_refusal(settings):
    partner = Partner()
    settings.WEBHOOKS = {"partner": partner.setting()}
    with pytest.raises(Unreachable, match="Cannot connect"):
        call(Webhook("partner"))

    async def after_the_claim():
        connection = Webhook("partner").connection()
        deadline = asyncio.get_running_loop().time() + 60
        result = await connection.send(Delivery(body="{}", message_id="1"), deadline=deadline)
        await connection.close()
        return result

    assert asyncio.run(after_the_claim()).state == "refused"


def test_retry_after_may_be_seconds_a_date_or_nonsense(partner):
    def wait(header):
        partner.reply = (429, "", ("Retry-After", header))
        return call(Webhook("partner")).retry_after

    assert (wait("120"), wait("soon")) == (120, 0)
    assert 3000 < wait(format_datetime(timezone.now() + timedelta(hours=1), usegmt=True)) <= 3600


@pytest.mark.parametrize(
    ("certificate", "ok"),
    [({}, True), ({"name": "elsewhere.example.org"}, False), ({"is_trusted": False}, False)],
)
def test_tls_is_verified(settings, certified, certificate, ok):
    with Partner(tls=certified(**certificate)) as partner:
        settings.WEBHOOKS = {"partner": partner.setting()}
        (found,) = probe("webhook")
        assert (found.ok, partner.received) == (ok, [])
        if ok:
            assert call(Webhook("partner")).state == "delivered"
        else:
            assert "certificate verify failed" in found.detail


def test_with_no_endpoint_an_event_costs_no_query(agency, django_assert_num_queries):
    with authority("install", actor=HOST) as current:
        proof = current.prove()
        with django_assert_num_queries(0):
            events.publish([events.Event(proof, "test.happened", {})])


def test_an_event_needs_a_proof_about_its_own_case(agency, partner):
    ours, other = make.agreements(2)
    with authority("install", actor=HOST) as current:
        proof = proof_of(current, "review.approve", ours)
        events.publish([events.Event(proof, "test.happened", {}, ours.case)])
        with pytest.raises(Uncovered):
            events.publish([events.Event(proof, "test.happened", {}, other.case)])


@pytest.mark.parametrize(
    ("reader", "status"), [("auditor", 200), ("state.lead", 200), ("supervisor", 404)]
)
def test_an_event_with_no_case_is_seen_only_state_wide(agency, partner, reader, status):
    assert Desk(reader).get(published()[0]).status_code == status
