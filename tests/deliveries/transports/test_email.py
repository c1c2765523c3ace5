"""The email row of the channel table, TLS, and what text cannot do to a message."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import AuthResult
from hypothesis import example, given
from hypothesis import strategies as st

from deliveries.ledger.models import Delivery
from deliveries.sending.channels import probe
from deliveries.transports.contract import Unreachable
from deliveries.transports.email import LINE_BREAK, Email, build_message
from tests.support.mail import MailServer
from tests.support.sending import call
from workbench.config import providers

TO = "caregiver@example.org"


@pytest.fixture
def email(settings, monkeypatch):
    def transport(server, scheme="smtp", sign_in=""):
        monkeypatch.setenv("EMAIL_URL", f"{scheme}://{sign_in}127.0.0.1:{server.port}")
        for name, value in providers.email().items():
            setattr(settings, name, value)
        return Email()

    return transport


@pytest.mark.parametrize(
    ("reply", "state", "is_provider_failure"),
    [
        ("250 2.0.0 Queued as 4F2A", "delivered", False),
        ("251 Will forward", "delivered", False),
        ("451 4.3.0 Try later", "refused", True),
        ("554 5.7.1 Looks like spam", "refused", True),
        ("552 5.2.2 Mailbox full", "refused", False),
        ("354 What?", "unknown", True),
    ],
)
def test_the_reply_to_the_closing_dot_decides_and_is_kept(
    mail, email, reply, state, is_provider_failure
):
    mail.reply_to_body = reply
    result = call(email(mail), address=TO)
    assert (result.state, result.reply, result.is_provider_failure) == (
        state,
        reply,
        is_provider_failure,
    )
    assert [message["Message-ID"] for message in mail.received] == ["<1@here>"]


@pytest.mark.parametrize(
    ("reply", "is_provider_failure"),
    [
        ("550 5.1.1 No such user", False),
        ("550 No such user", False),
        ("550 Relay not permitted", True),
        ("553 5.1.8 Bad domain", True),
        ("450 Greylisted", True),
        ("garbled", True),
    ],
)
def test_any_failure_before_data_is_a_refusal(mail, email, reply, is_provider_failure):
    mail.reply_to_recipient = reply
    result = call(email(mail), address=TO)
    assert (result.state, result.is_provider_failure, mail.received) == (
        "refused",
        is_provider_failure,
        [],
    )


def test_a_garbled_reply_to_the_body_is_unknown(mail, email):
    mail.reply_to_body = "OK, I suppose"
    assert call(email(mail), address=TO).state == "unknown"


def test_silence_after_the_body_is_unknown(mail, email):
    mail.is_silent = True
    assert (call(email(mail), address=TO, seconds=1.5).state, len(mail.received)) == ("unknown", 1)


@pytest.mark.parametrize(("step", "state"), [("RCPT", "refused"), ("DATA", "unknown")])
def test_a_lost_connection_is_unknown_only_once_the_body_has_gone(email, step, state):
    async def hang_up(server, *rest):
        server.transport.abort()
        return "250 Nobody hears this"

    mail = MailServer()
    setattr(mail, f"handle_{step}", hang_up)
    with mail:
        assert call(email(mail), address=TO).state == state


def test_nothing_is_written_after_the_deadline(mail, email):
    assert (call(email(mail), address=TO, seconds=-1).state, mail.received) == ("refused", [])


def test_a_server_that_refuses_our_address_is_found_out_before_any_claim(email):
    class Strict(MailServer):
        async def handle_MAIL(self, *arguments):
            return "530 5.7.0 Authentication required"

    with Strict() as mail, pytest.raises(Unreachable, match="Authentication required"):
        call(email(mail), address=TO)


def knows(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"us", b"p@ss"), handled=False)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("scheme", "option"), [("smtp+tls", "tls_context"), ("smtp+ssl", "ssl_context")]
)
def test_tls_is_verified_and_the_password_is_checked(email, certified, scheme, option):
    def attempt(tls, password="p%40ss"):
        with MailServer(authenticator=knows, auth_require_tls=False, **{option: tls}) as mail:
            return call(email(mail, scheme, f"us:{password}@"), address=TO)

    assert attempt(certified()).state == "delivered"
    for wrong in (certified("elsewhere.example.org"), certified(is_trusted=False)):
        with pytest.raises(Unreachable, match="certificate verify failed"):
            attempt(wrong)
    with pytest.raises(Unreachable, match="refused the user name or password"):
        attempt(certified(), "wrong")


def test_starttls_is_not_given_up_when_the_server_lacks_it(mail, email):
    with pytest.raises(Unreachable, match="STARTTLS"):
        call(email(mail, "smtp+tls", "us:secret@"), address=TO)


def test_a_probe_names_the_server_and_sends_nothing(mail, email):
    assert probe("email") == []
    email(mail)
    ((_name, ok, detail),) = probe("email")
    assert ok
    assert detail == f"127.0.0.1:{mail.port} takes mail from workbench@localhost (no TLS)."
    assert mail.received == []


@pytest.mark.parametrize(
    "address", [f"{TO}\r\nRCPT TO:<x@example.org>", f"{TO}, x@example.org", f"{TO}> <x@example.org"]
)
def test_an_address_cannot_add_a_recipient(mail, email, address):
    assert (call(email(mail), address=address).state, mail.received) == ("refused", [])


def test_a_dot_on_its_own_line_does_not_end_the_message(mail, email):
    body = ".\nOne\r\n.\r\nMAIL FROM:<x@example.org>\r.\r<b>안녕</b>"
    assert call(email(mail), address="a@bücher.example", body=body).state == "delivered"
    assert [envelope.rcpt_tos for envelope in mail.envelopes] == [["a@xn--bcher-kva.example"]]
    assert mail.received[0].get_content().splitlines() == body.splitlines()


def test_an_international_domain_is_not_mistaken_for_its_ascii_lookalike(mail, email):
    assert call(email(mail), address="a@straße.example").state == "delivered"
    assert [envelope.rcpt_tos for envelope in mail.envelopes] == [["a@xn--strae-oqa.example"]]


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=300)


@given(subject=TEXT, body=TEXT)
@example("Hello\r\nBcc: x@example.org", "Bcc: x@example.org")
@example("=?utf-8?q?a=0D=0ABcc:_x@example.org?=", "")
@example("word" * 400, "word" * 400)
def test_any_text_stays_text(subject, body):
    row = Delivery(address=TO, subject=subject, body=body, language="ko", message_id="<1@here>")
    wire = build_message(row, sender="Agência Família <notices@example.org>")
    message = message_from_bytes(wire, policy=policy.default)
    assert len(message.keys()) == 10
    assert message["From"] == "Agência Família <notices@example.org>"
    assert message["Subject"].strip() == " ".join(subject.split())
    assert LINE_BREAK.split(message.get_content().rstrip("\r\n")) == LINE_BREAK.split(
        body.rstrip("\r\n")
    )
    assert wire.isascii()
    assert max(map(len, wire.split(b"\r\n"))) < 998
