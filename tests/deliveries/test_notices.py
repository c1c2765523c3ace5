from datetime import date
from decimal import Decimal

import pytest

from deliveries.kinds import KINDS
from deliveries.notices import compose
from deliveries.recipients.models import Recipient
from reviews.agreements.notices.wording import greeting_facts
from tests.support import make
from tests.support.desk import Desk
from workbench.authority import policy
from workbench.authority.refusals import Invalid

SUBJECT = 'subject.en = "Your {programme} agreement {reference} continues"'
FACTS = {"completed_on": date(2026, 3, 1), "monthly_amount": Decimal("1234.50")}


def rules(old="", new=""):
    text = policy.default_text(time_zone="UTC", currency="USD")
    assert old in text
    return policy.Policy(1, policy.parse(text.replace(old, new, 1)))


def continued(*, name="A Caregiver", language="en", under=None, **facts):
    blank = {name: name.upper() for name in KINDS["continued"].placeholders}
    recipient, under = Recipient(name=name, language=language), under or rules()
    greeting = greeting_facts(recipient, under)
    return compose("continued", recipient, blank | greeting | FACTS | facts, under)


@pytest.mark.parametrize("name", ["{agency}", "{0.__class__} {", r"\1 \g<0> %s", "<b>A</b> & *B*"])
def test_a_name_stays_text(name):
    assert continued(name=name).body.startswith(f"Dear {name},")


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\x85", "\u2028", "\x0b"])
def test_a_line_break_in_a_fact_never_reaches_the_subject(line_break):
    notice = continued(reference=f"A{line_break}Bcc: x@example.org")

    assert notice.subject == "Your PROGRAMME agreement A Bcc: x@example.org continues"


def test_dates_and_money_are_written_in_the_notices_language():
    english, korean = continued(), continued(language="ko")

    assert "March 1, 2026" in english.body
    assert "$1,234.50" in english.body
    assert "2026년 3월 1일" in korean.body
    assert english.template_digest != korean.template_digest


@pytest.mark.parametrize("language", ["es", "es_US"])
def test_spanish_has_the_dates_and_amounts_of_the_united_states(language):
    notice = continued(language=language)

    assert notice.language == "es"
    assert "1 de marzo de 2026" in notice.body
    assert "$1,234.50 al mes" in notice.body


def test_a_language_with_no_wording_falls_back_to_the_first_throughout():
    notice = continued(language="fr")

    assert (notice.language, notice.body) == ("en", continued().body)


@pytest.mark.parametrize(
    ("wording", "why"),
    [
        ("For {refrence}", "This notice has no placeholder {refrence}"),
        ("For {recipient.name}", "This notice has no placeholder {recipient.name}"),
        ("For {}", "This notice has no placeholder {}"),
        ("For {reference", "is not part of a placeholder"),
        ("For {{reference}}", "is not part of a placeholder"),
        (" ", "continued has an empty subject or body"),
    ],
)
def test_the_policy_refuses_wording_that_could_not_be_filled_in(wording, why):
    assert (
        continued(under=rules(SUBJECT, 'subject.en = "For {reference}"')).subject == "For REFERENCE"
    )
    with pytest.raises(Invalid) as refusal:
        rules(SUBJECT, f'subject.en = "{wording}"')
    assert why in str(refusal.value)


def test_the_policy_refuses_wording_for_a_notice_that_nothing_sends():
    extra = '[notices.wording.greeting]\nsubject.en = "Hi"\nbody.en = "Hi"\n'
    with pytest.raises(Invalid, match="greeting is missing or not needed"):
        rules("[notices.wording.continued]", extra + "[notices.wording.continued]")


@pytest.mark.usefixtures("agency")
def test_markup_in_a_name_is_shown_as_text():
    row = make.notice(make.agreement(recipient="<b>A</b> {agency}"))

    assert "Dear &lt;b&gt;A&lt;/b&gt; {agency}," in Desk("supervisor").get(row).text
