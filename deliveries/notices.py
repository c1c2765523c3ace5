"""The one renderer of notices, so that what an approver previews is what is sent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from babel.dates import format_date
from django.utils.translation import gettext

from deliveries.codes import ChannelName, Obstacle
from deliveries.policy import PLACEHOLDER, Notices
from deliveries.recipients.models import Recipient, Route
from workbench.authority.policy import LocalizedText, Policy, localize
from workbench.authority.tokens import digest
from workbench.ui import formats

TELEGRAM_UNITS = 4096
# A line that is one placeholder, alone or after a short label, as in "Phone: {phone}".
ONE_FACT_LINE = re.compile(r"^(?:[^{}:.\n]{1,30}: *)?\{(\w+)\}$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Sentence:
    """A fact with placeholders of its own, which the notice's other facts fill in."""

    text: LocalizedText


Fact = str | date | Decimal | LocalizedText | Sentence


@dataclass(frozen=True)
class Notice:
    """A message that has been written for a recipient, and not yet stored in the ledger."""

    kind: str
    recipient: Recipient
    route: Route
    language: str
    subject: str
    body: str
    template_digest: str

    @property
    def route_description(self) -> str:
        """Describe where it will go or why it cannot, for a preview."""
        channel, address, obstacle = self.route
        if obstacle:
            return gettext("It cannot be sent: %s.") % Obstacle(obstacle).label
        return gettext("%(channel)s to %(name)s, %(address)s") % {
            "channel": ChannelName(channel).label,
            "name": self.recipient.addressee() or self.recipient,
            "address": address,
        }


def compose(kind: str, recipient: Recipient, facts: Mapping[str, Fact], policy: Policy) -> Notice:
    """Write a notice from the policy's wording, in the recipient's language if possible."""
    wording = policy[Notices].wording[kind]
    preferred = (recipient.language, recipient.language.partition("_")[0], *wording.body)
    language = next(each for each in preferred if each in wording.body)
    values: dict[str, Fact] = {
        "recipient": recipient.addressee(language),
        "agency": policy.agency.name,
        **facts,
    }

    subject, body = localize(wording.subject, language), localize(wording.body, language)
    return Notice(
        kind=kind,
        recipient=recipient,
        route=recipient.route,
        language=language,
        subject=" ".join(_fill(subject, values, policy, language).split()),
        body=_fill(body, values, policy, language),
        template_digest=digest(f"{subject}\n{body}"),
    )


def fill_translations(
    texts: LocalizedText, facts: Mapping[str, Fact], policy: Policy
) -> LocalizedText:
    """Fill in a sentence in each of its languages, so that it can be one of a notice's facts."""
    return {language: _fill(text, facts, policy, language) for language, text in texts.items()}


def misstates(
    text: str, kind: str, language: str, facts: Mapping[str, Fact], policy: Policy
) -> bool:
    """Return whether a notice's text lacks any of these facts that its kind's wording gives."""
    wording = policy[Notices].wording[kind]
    given = PLACEHOLDER.findall(
        localize(wording.subject, language) + localize(wording.body, language)
    )
    text = " ".join(text.split())
    return any(
        " ".join(_format(name, facts, policy, language).split()) not in text
        for name in facts.keys() & given
    )


def as_one_text(subject: str, body: str) -> str:
    """Join a subject and a body, for a channel that has no subject line."""
    return f"{subject}\n\n{body}" if subject else body


def excess_length(channel: str, subject: str, body: str) -> int:
    """Return by how much a text is too long for a channel. Telegram counts UTF-16 units."""
    if channel != ChannelName.TELEGRAM:
        return 0
    return max(0, len(as_one_text(subject, body).encode("utf-16-le")) // 2 - TELEGRAM_UNITS)


def _fill(template: str, facts: Mapping[str, Fact], policy: Policy, language: str) -> str:
    """Fill in a text. A line that would give only a blank fact is left out."""
    kept = ONE_FACT_LINE.sub(lambda line: line[0] if facts[line[1]] != "" else "", template)
    if kept != template:
        kept = re.sub(r"\n{3,}", "\n\n", kept).strip("\n")
    # One pass, so that braces in a name stay text.
    return PLACEHOLDER.sub(lambda name: _format(name[1], facts, policy, language), kept)


def _format(name: str, facts: Mapping[str, Fact], policy: Policy, language: str) -> str:
    match fact := facts[name]:
        case date():
            return _long_date(fact, language)
        case Decimal():
            # Plain `es` is Spain's, where $1,250.00 is written 1.250,00 US$.
            is_us_spanish = (language, policy.agency.currency) == ("es", "USD")
            return formats.money(fact, policy, "es_US" if is_us_spanish else language)
        case dict():
            return localize(fact, language)
        case Sentence():
            return _fill(localize(fact.text, language), facts, policy, language)
    return fact


@lru_cache(maxsize=4096)
def _long_date(day: date, language: str) -> str:
    return format_date(day, "long", locale=language)
