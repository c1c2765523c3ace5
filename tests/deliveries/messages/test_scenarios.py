"""At most once, from the HTTP handler to a loopback provider, through real worker processes."""

from dataclasses import dataclass

import pytest

from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from tests.support import cast, make, messages
from tests.support.desk import Desk, text
from tests.support.mail import MailServer
from tests.support.messages import BODY, SUBJECT
from tests.support.races import (
    PATIENCE_SECONDS,
    at_once,
    holding,
    in_background,
    other_connection,
    wait_for_waiters,
    wait_until,
)
from tests.support.telegram import TelegramServer
from workbench.authority import locks
from workbench.journal.models import Entry


@dataclass
class Provider:
    channel: str
    address: str
    bystander: str
    server: object
    processes: object

    def worker(self, **environment):
        is_mail = self.channel == "email"
        own = {"EMAIL_URL": self.server.url} if is_mail else self.server.environment
        return self.processes.start("worker", **own, **environment)

    def approved(self, address=None, **words):
        agreement = make.agreement(channel=self.channel, address=address or self.address)
        return messages.approved(agreement, **words)

    @property
    def calls(self):
        """The address, subject and body of everything that it was given."""
        if self.channel == "email":
            return [
                (to, mail["Subject"], "\n".join(mail.get_content().splitlines()))
                for envelope, mail in zip(self.server.envelopes, self.server.received, strict=False)
                for to in envelope.rcpt_tos
            ]
        return [
            (
                "/".join(str(sent[key]) for key in ("chat_id", "message_thread_id") if key in sent),
                *sent["text"].split("\n\n", 1),
            )
            for sent in self.server.received
        ]

    def calls_once_idle(self):
        """A later message arrives first, which shows that a worker has passed over the rest."""
        later = self.approved(self.bystander)
        messages.after(later, "message.send")
        wait_until(lambda: states(later) == ["audited"])
        return [call for call in self.calls if call[0] != self.bystander]


@pytest.fixture(params=["email", "telegram"])
def provider(request, processes):
    make.live(request.param)
    server, *addresses = {
        "email": (MailServer, "caregiver@example.org", "bystander@example.org"),
        "telegram": (TelegramServer, "-1001234567890/42", "987654321"),
    }[request.param]
    with server() as running:
        yield Provider(request.param, *addresses, running, processes)


def ledger(message):
    rows = Delivery.objects.filter(recipient=message.recipient).order_by("pk")
    return list(rows.values_list("state", "obstacle", "channel", "address", "recipient_epoch"))


def states(message):
    return [state for state, *_ in ledger(message)]


def epoch(message):
    return Recipient.objects.get(pk=message.recipient_id).epoch


def kill(worker):
    worker.kill()
    worker.wait(PATIENCE_SECONDS)


def test_p2_a_send_pressed_again_and_twenty_times_at_once_goes_once(provider):
    message, desk = provider.approved(), Desk("caseworker")
    form, other_tab = desk.open("message.send", message), desk.open("message.send", message)
    twenty = [Desk("supervisor").open("message.send", message) for _ in range(20)]
    provider.worker()

    with holding(message.case):
        presses = [in_background(each.send) for each in [form, *twenty]]
        wait_for_waiters(21)
    assert {press.result(PATIENCE_SECONDS).status_code for press in presses} == {302}
    pages = [each.desk.read(message) for each in [form, *twenty]]
    wait_until(lambda: states(message) == ["audited"])
    again = at_once(*[form.send] * 20)

    assert sum("” will be sent" in page for page in pages) == 1
    assert sum("was already sent" in page for page in pages) == 20
    assert {response.status_code for response in again} == {302}
    assert "Sent The delivery service took it." in desk.read(message)
    assert "“Your visit” was already sent" in text(desk.get(other_tab.send().url))
    assert provider.calls_once_idle() == [(provider.address, SUBJECT, BODY)]
    assert ledger(message) == [("audited", "", provider.channel, provider.address, 1)]
    assert epoch(message) == 1


def test_p3_a_provider_that_never_answers_leaves_it_unknown_after_a_restart(provider):
    message, desk = provider.approved(), Desk("caseworker")
    provider.server.is_silent = True
    first = provider.worker(WORKBENCH_SEND_SECONDS="600")
    desk.do("message.send", message)
    wait_until(lambda: provider.server.received)

    kill(first)
    provider.server.is_silent = False
    assert states(message) == ["sending"]
    with other_connection() as other:  # Ten minutes pass on the database's clock.
        other.execute("SET LOCAL session_replication_role = replica")
        other.execute(f"UPDATE {Delivery._meta.db_table} SET lease_ends_at = now()")
    provider.worker()
    wait_until(lambda: states(message) == ["unknown"])

    assert (
        "The workbench cannot tell whether it went out, and will not try again by itself."
        in desk.read(message)
    )
    assert provider.calls_once_idle() == [(provider.address, SUBJECT, BODY)]
    assert ledger(message) == [("unknown", "", provider.channel, provider.address, 1)]
    assert epoch(message) == 1


def test_p4_an_audit_that_dies_after_the_receipt_is_finished_without_a_call(provider):
    message, desk = provider.approved(), Desk("caseworker")
    provider.server.is_silent = True
    first = provider.worker(WORKBENCH_SEND_SECONDS="600")
    desk.do("message.send", message)
    wait_until(lambda: provider.server.received)

    with other_connection() as gate:
        # The receipt waits for its row, inside the gate. Whoever queues for the whole gate is
        # given it as the receipt commits, and so before the audit can begin.
        with holding(Delivery.objects.get(recipient=message.recipient)):
            provider.server.is_silent = False
            wait_for_waiters(1)
            shut = in_background(
                lambda: gate.execute(f"SELECT pg_advisory_xact_lock({locks.SPACE}, {locks.GATE})")
            )
            wait_for_waiters(2)
        shut.result(PATIENCE_SECONDS)
        wait_for_waiters(1)
        kill(first)

    assert ledger(message) == [("delivered", "", provider.channel, provider.address, 1)]
    assert "Sent The delivery service took it." in desk.read(message)

    provider.worker()
    wait_until(lambda: states(message) == ["audited"])

    assert "Sent The delivery service took it." in desk.read(message)
    assert provider.calls_once_idle() == [(provider.address, SUBJECT, BODY)]
    assert ledger(message) == [("audited", "", provider.channel, provider.address, 1)]
    assert epoch(message) == 1


def change_before_the_claim(provider, message, code, **answers):
    """The row's lock keeps a running worker off it until the change holds the recipient's."""
    Desk("caseworker").do("message.send", message)
    assert ledger(message) == [("prepared", "", provider.channel, provider.address, 1)]
    form = Desk("supervisor").open(code, message.recipient)
    with holding(Delivery.objects.get(recipient=message.recipient)):
        provider.worker()
        assert provider.calls_once_idle() == []
        change = in_background(lambda: form.send(**answers))
        wait_for_waiters(1)
    assert change.result(PATIENCE_SECONDS).status_code == 302


def test_p5_consent_withdrawn_after_it_was_prepared_means_no_call(provider):
    message = provider.approved()

    change_before_the_claim(provider, message, "recipient.withdraw_consent")

    assert "Not sent: consent was withdrawn." in Desk("caseworker").read(message)
    assert provider.calls_once_idle() == []
    assert ledger(message) == [("cancelled", "consent", provider.channel, provider.address, 1)]
    assert epoch(message) == 2


def test_p6_a_change_of_owner_without_reissuing_means_no_call(provider):
    message, successor = provider.approved(), cast.person("caseworker2")

    change_before_the_claim(provider, message, "recipient.change_owner", owner=successor.pk)

    assert "Not sent: the staff contact changed." in Desk("caseworker").read(message)
    assert provider.calls_once_idle() == []
    assert ledger(message) == [("cancelled", "owner", provider.channel, provider.address, 1)]
    assert epoch(message) == 2
    entry = Entry.objects.get(action="recipient.change_owner")
    assert (entry.actor.username, entry.facts["owner_id"]) == ("supervisor", successor.pk)


def test_what_comes_too_late_is_told_so_and_typed_markup_arrives_as_text(provider):
    subject = "<b>Hi</b> =?utf-8?q?a=0D=0ABcc:_x@example.org?="
    body = "*Not bold* {recipient}\n.\nBcc: x@example.org"
    message, desk = provider.approved(subject=subject, body=body), Desk("caseworker")
    provider.server.is_silent = True
    provider.worker(WORKBENCH_SEND_SECONDS="600")
    desk.do("message.send", message)
    wait_until(lambda: provider.server.received)

    withdrawn = desk.do("recipient.withdraw_consent", message.recipient, reissue="on")
    held = desk.do("message.hold", message, reason="Wait.")
    provider.server.is_silent = False
    wait_until(lambda: states(message) == ["audited"])

    too_late = f"was already being sent to {provider.address}, and could not be stopped"
    assert too_late in withdrawn
    assert too_late in held
    assert provider.calls == [(provider.address, subject, body)]
    desk.do("message.release", message, reason="Go on.")
    assert "This text was already sent" in Desk("supervisor").read(message)
