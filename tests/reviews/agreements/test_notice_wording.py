"""Every default notice must be one that a family can read and act on."""

import re
from datetime import date
from decimal import Decimal
from itertools import product

import pytest

from deliveries.codes import NOTE_SEPARATOR
from deliveries.kinds import KINDS
from deliveries.messages.queries import MAX_NOTE_LENGTH
from deliveries.notices import excess_length
from deliveries.policy import PLACEHOLDER
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.agreements.notices import wording
from tests.support import make
from workbench.authority import policy
from workbench.authority.models import Case, Office
from workbench.authority.refusals import Invalid

TEXT = policy.default_text(time_zone="UTC", currency="USD")
POLICY = policy.Policy(1, policy.parse(TEXT))
REASONS = POLICY.sections["reviews"].reasons
LANGUAGES = POLICY.agency.languages
DAY = date(2026, 3, 1)
PHONE = "(202) 555-0111"
OFFICE = Office(
    name="Alder County", phone=PHONE, mailing_address="1 Elm Street\nAlder", hours="Mon-Fri"
)


def every_notice(language, office=OFFICE, name="Maria Lopez"):
    """Yield each kind of notice, with each reason and each death that it can tell of."""
    plain = [("active", "", "")]
    stopped = [
        (status, reason, whose)
        for status, reasons in REASONS.items()
        for reason in ("", *reasons)
        for whose in (("child", "estate", "") if reason == "death" else ("",))
    ]
    for kind, due in product(POLICY.sections["notices"].wording, (DAY, date.max)):
        cases = [each for each in stopped if kind in (each[0], "corrected")] or plain
        for status, reason, whose in cases:
            death = "estate" if whose == "estate" else ""
            agreement = Agreement(
                case=Case(reference="G-1042", subject=name, office=office),
                caregiver=Recipient(name=name, language=language, death=death),
                programme="guardianship",
                status=status,
                status_reason=reason,
                whose_death=whose,
                status_since=DAY,
                terms_since=DAY,
                monthly_amount=Decimal(1250),
            )
            facts = {name: DAY for name in KINDS[kind].placeholders if name.endswith("_on")}
            facts |= wording.current_facts(agreement, POLICY) | {
                "renewal_due": due,
                "previous_amount": Decimal(900),
                "replaced_amount": wording.replaced_amount_sentence(Decimal(900), POLICY),
            }
            yield wording.notice_about(agreement, kind, POLICY, **facts)


def syllables(word):
    """Count the groups of vowels, less a silent e. A number counts as two syllables."""
    if not word.isalpha():
        return 2
    spoken = re.sub(r"(?<=[^aeiouy])(?<![^aeiouy]l)e$|(?<=[^aeiouytd])ed$", "", word.lower())
    return max(1, len(re.findall("[aeiouy]+", spoken)))


def grade(text):
    """Return the Flesch-Kincaid grade of a text's sentences."""
    words = re.findall(r"\w+(?:[-.,]\d+)*", text)
    sentences = len(re.findall(r"[.?](?:\s|$)", text))
    return 0.39 * len(words) / sentences + 11.8 * sum(map(syllables, words)) / len(words) - 15.59


def test_the_measure_tells_plain_words_from_official_ones():
    assert grade("The cat sat on the mat.") == pytest.approx(-1.45)
    assert grade("Unless the suspension is lifted, the agreement may be terminated.") > 9


def test_every_english_notice_reads_at_a_sixth_grade_level():
    # The greeting and the lines after the last sentence are not prose, and would flatter it.
    prose = {each.body.partition("\n\n")[2].partition("\nPhone:")[0] for each in every_notice("en")}
    assert {text: grade(text) for text in prose if grade(text) > 6} == {}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_notice_says_whom_to_call_in_its_own_language(language):
    for notice in every_notice(language):
        assert notice.language == language
        for detail in ("Alder County", PHONE, "Mon-Fri", "1 Elm Street, Alder", "G-1042"):
            assert detail in notice.body


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("office", [OFFICE, Office(name="Alder County")])
def test_no_notice_has_a_hole_whatever_is_missing(language, office):
    for notice in every_notice(language, office):
        below_greeting = notice.body.partition("\n")[2]
        assert not re.search(r"[{}]|: *(\.|$)|\n{3}|  ", below_greeting, re.MULTILINE), notice.body


def test_a_caregiver_with_no_name_is_still_greeted():
    assert all(each.body.startswith("Dear caregiver,") for each in every_notice("en", name=""))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_longest_notice_fits_telegram_with_the_longest_standing_note(language):
    office = Office(name="O" * 200, phone="5" * 40, mailing_address="A" * 200, hours="H" * 120)
    for notice in every_notice(language, office, name="N" * 200):
        body = notice.body + NOTE_SEPARATOR + "n" * MAX_NOTE_LENGTH
        assert excess_length("telegram", notice.subject, body) == 0


def test_each_translation_has_the_facts_of_its_english():
    document = policy.read_toml(TEXT)
    for *keys, language in policy.leaf_keys(document):
        if language == "en":
            phrase = policy.value_at(document, keys)
            facts = {each: set(PLACEHOLDER.findall(phrase[each])) for each in LANGUAGES}
            if keys[-1] != "subject":
                assert facts["ko"] == facts["en"], keys
            assert facts["es"] == facts["en"], keys


@pytest.mark.parametrize("placeholder", ["{contact}", "{monthly_amount}"])
def test_a_shared_sentence_cannot_use_what_some_notice_lacks(placeholder):
    with pytest.raises(Invalid, match="en: It can have only"):
        policy.parse(TEXT.replace("Phone: {phone}", placeholder))


@pytest.mark.usefixtures("agency")
@pytest.mark.parametrize("typed", ["es", "es-US", "ES_us", "Spanish", "Español", "espanol"])
def test_a_file_may_name_spanish_in_any_usual_way(typed):
    assert make.notice(make.agreement(language=typed)).body.startswith("Estimado(a) Caregiver")
