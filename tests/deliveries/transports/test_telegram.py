"""The Telegram row of the channel table, against a local stand-in."""

import pytest

from deliveries.sending.channels import probe
from deliveries.transports.contract import Unreachable
from deliveries.transports.telegram import Telegram, moved_to
from tests.support.sending import call
from tests.support.telegram import failure


@pytest.mark.parametrize(
    ("address", "to"),
    [("42", {"chat_id": 42}), ("-1001/7", {"chat_id": -1001, "message_thread_id": 7})],
)
def test_ok_with_a_message_id_is_delivered_as_plain_text(telegram, address, to):
    result = call(Telegram(), address=address, body="<b>*Hello*</b>")
    assert result[:2] == ("delivered", "Telegram message 1")
    assert telegram.received == [{**to, "text": "A notice\n\n<b>*Hello*</b>"}]


@pytest.mark.parametrize(
    ("reply", "state", "is_provider_failure"),
    [
        (failure(400, "Bad Request: chat not found"), "refused", False),
        (failure(403, "Forbidden: bot was blocked by the user"), "refused", False),
        (failure(401, "Unauthorized"), "refused", True),
        (failure(404, "Not Found"), "refused", True),
        (failure(429, "Too Many Requests"), "refused", True),
        (failure(400, "Logged out"), "unknown", True),
        (failure(500, "Internal Server Error"), "unknown", True),
        (failure(409, "Conflict"), "unknown", True),
        ((502, "<h1>Bad Gateway</h1>"), "unknown", True),
        ((403, "<h1>A proxy's page</h1>"), "unknown", True),
        ((400, {"ok": False}), "unknown", True),
        ((200, "[1,"), "unknown", True),
        ((200, {"ok": True, "result": {}}), "unknown", True),
        ((307, "", ("Location", "/elsewhere")), "unknown", True),
    ],
)
def test_only_a_well_formed_refusal_is_one(telegram, reply, state, is_provider_failure):
    telegram.reply = reply
    result = call(Telegram(), address="42")
    assert (result.state, result.is_provider_failure, len(telegram.received)) == (
        state,
        is_provider_failure,
        1,
    )


@pytest.mark.parametrize("fault", ["is_silent", "hangs_up"])
def test_a_timeout_or_a_reset_is_unknown_and_is_not_tried_again(telegram, fault):
    setattr(telegram, fault, True)
    assert call(Telegram(), address="42", seconds=1.5).state == "unknown"
    assert len(telegram.received) == 1


def test_the_wait_that_is_asked_for_is_passed_on(telegram):
    telegram.reply = failure(429, "Too Many Requests: retry after 35", retry_after=35)
    assert call(Telegram(), address="42").retry_after == 35


def test_a_chat_that_has_moved_is_named_and_not_followed(telegram):
    telegram.reply = failure(400, "Bad Request: group upgraded", migrate_to_chat_id=-100123)
    result = call(Telegram(), address="-123")
    assert (result.state, moved_to(result.reply)) == ("refused", "-100123")
    assert [sent["chat_id"] for sent in telegram.received] == [-123]


@pytest.mark.parametrize(("more", "state", "calls"), [("", "delivered", 1), ("x", "refused", 0)])
def test_length_is_counted_in_utf16_units_before_any_call(telegram, more, state, calls):
    result = call(Telegram(), address="42", subject="ab", body="😀" * 2046 + more)
    assert (result.state, len(telegram.received)) == (state, calls)


def test_a_wrong_token_is_found_out_before_any_claim(telegram):
    assert "@agency_bot" in probe("telegram")[0].detail
    telegram.token = "123456:another"
    assert probe("telegram") == [("telegram", False, "401 Unauthorized")]
    with pytest.raises(Unreachable):
        call(Telegram(), address="42")
    assert telegram.received == []


@pytest.mark.parametrize("description", ["Service Unavailable", "503 Service Unavailable"])
def test_an_error_gives_its_status_once(telegram, description):
    telegram.reply = failure(503, description)
    assert call(Telegram(), address="42").reply == "503 Service Unavailable"
