import pytest
from django.urls import reverse

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Channel
from deliveries.sending import channels, transactions
from deliveries.transports.contract import ProviderQueue, SendResult
from tests.support import make, stuck
from tests.support.desk import Desk, action_url, text, token_in
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def email():
    return Channel.objects.get(name="email")


def test_going_live_shows_how_many_rows_wait_and_no_case():
    rows = [make.notice(), make.notice(), stuck.letter()]
    stuck.rehearsal()

    page = text(Desk("admin").open("channel.go_live", email()).page)

    assert "2 notices are waiting" in page
    assert not [row for row in rows if row.case.reference in page]


def test_going_live_needs_a_test_message_that_arrived_by_that_channel():
    def is_offered(channel="email"):
        url = action_url("channel.go_live", Channel.objects.get(name=channel))
        assert url in Desk("admin").get("/deliveries/").text
        page = Desk("admin").get(url)
        assert bool(token_in(page)) != ("No test notice has been sent" in text(page))
        return bool(token_in(page))

    stuck.delivered()
    assert not is_offered()
    stuck.rehearsal()
    assert is_offered()
    assert not is_offered("telegram")


def test_a_test_message_that_bounced_while_the_form_was_open_does_not_count():
    row = stuck.rehearsal()
    form = Desk("admin").open("channel.go_live", email())
    Desk("supervisor").do("delivery.find", row, arrived="no", evidence="It bounced.")

    assert form.send(reason="It was sent.").status_code == 409
    assert not email().is_live


def test_one_channel_goes_live_with_a_record_of_its_rehearsal():
    stuck.rehearsal()
    desk = Desk("admin")
    form = desk.open("channel.go_live", email())
    assert form.send(reason="").status_code == 422

    form.send(reason="I saw the test message arrive at nine.")

    assert list(Channel.objects.filter(is_live=True)) == [email()]
    entry = Entry.objects.get(action="channel.go_live")
    assert entry.actor == desk.person
    assert "I saw the test message arrive at nine." in desk.read(reverse("entry", args=[entry.pk]))


def test_the_ledger_shows_each_channels_mode_and_health(settings):
    settings.EMAIL_HOST = "127.0.0.1"
    make.live("letter")

    page = Desk("caseworker").read("/deliveries/")

    assert "Email In rehearsal Not sending Telegram Not set up Letter Live" in page
    assert "Email: This channel is not sending. Tell IT staff.Technical detailsNo worker is" in page


def test_someone_who_sees_no_cases_is_not_told_that_the_ledger_is_empty():
    make.notice()
    page = Desk("admin").read("/deliveries/")
    assert "Your role can see how notices are sent" in page
    assert "Needs attention" not in page


@pytest.mark.parametrize(
    "reply",
    [
        "554 5.7.1 <Jo.Doe@Example.org>: Try later",
        "451 4.3.0 jo.doe: Try later",
        "451 4.3.0 forwarding to doe@elsewhere.example: Try later",
        "451 4.7.0 '{row.subject}': Try later",
    ],
)
def test_a_channels_health_names_nobody_since_every_office_reads_it(reply, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    row = make.notice(make.agreement(address="jo.doe@example.org"))
    make.live()
    lane, result = ProviderQueue("email"), SendResult(DeliveryState.REFUSED, reply.format(row=row))
    transactions.finish(lane, [(transactions.claim(lane, 1, worker=1).rows[0], result)])
    channels.report(lane.name, "")

    trouble = channels.problem("email")

    assert "Try later" in trouble
    assert "doe" not in trouble.lower()
    assert row.case.reference not in trouble
    assert result.reply in Desk("supervisor").read(row)


def test_a_live_channel_with_no_endpoint_says_that_it_is_not_sending():
    assert "Not sending" not in Desk("admin").read("/deliveries/")
    make.live("webhook")
    assert "Webhook Live Not sending" in Desk("admin").read("/deliveries/")
