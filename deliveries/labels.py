from collections.abc import Mapping, Sequence
from typing import Any

from babel import Locale
from django.utils.translation import get_language, gettext, to_locale
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName, Obstacle
from deliveries.kinds import KIND_LABELS
from deliveries.letters.models import LetterBatch
from deliveries.recipients.models import Death
from workbench.authority.policy import Policy
from workbench.ui import formats
from workbench.ui.history.entries import stored_text
from workbench.ui.history.labels import Fact, numbered


def language_name(code: str, policy: Policy) -> str:
    return Locale.parse(code).get_display_name(to_locale(get_language())) or code


def language_code(typed: str, languages: Sequence[str]) -> str:
    """Return the language that a file names as es, es-US, Spanish or español, or else the text."""
    if typed in languages:
        return typed
    whole = _plain(typed).replace("-", "_")
    for wanted in (whole, whole.partition("_")[0]):
        for code in languages:
            locale = Locale.parse(code)
            names = (code, locale.language, locale.language_name, locale.get_language_name("en"))
            if wanted in {_plain(name) for name in names if name}:
                return code
    return typed


def _plain(name: str) -> str:
    return name.casefold().replace("ñ", "n")


def delivery_name(pk: int, facts: Mapping[str, Any]) -> str:
    if "kind" not in facts:  # Version 0.1.0 stored only the English name.
        return str(facts["subject"])
    kind = KIND_LABELS.get(facts["kind"], facts["kind"])
    return f"{facts['reference']}: {kind}" if "reference" in facts else str(kind)


NAMES = {
    "delivery": delivery_name,
    "channel": lambda pk, facts: gettext(facts["subject"]),
    "letterbatch": numbered(LetterBatch),
}
EVENTS = {
    "recipient.add": _("Recipient added"),
    "delivery.prepared": _("Notice waiting to send"),
    "delivery.sending": _("Notice being sent"),
    "delivery.delivered": _("Notice sent"),
    "delivery.audited": _("Record of sending checked"),
    "delivery.refused": _("Notice not sent"),
    "delivery.unknown": _("Notice may have been sent"),
    "delivery.cancelled": _("Notice canceled"),
    "delivery.late_reply": _("Delivery service replied late"),
    "delivery.legacy_unknown": _("Record of a notice imported from the old system"),
    "event.prepared": _("Event waiting to go to a partner"),
    "event.sending": _("Event being sent"),
    "event.delivered": _("Event sent"),
    "event.audited": _("Record of sending an event checked"),
    "event.refused": _("Event refused by the partner"),
    "event.unknown": _("Event may have been sent"),
    "event.cancelled": _("Event canceled"),
    "endpoint.disable": _("Webhook endpoint disabled"),
}
ROUTINE_EVENTS = {
    "delivery.sending",
    "delivery.audited",
    "event.prepared",
    "event.sending",
    "event.delivered",
    "event.audited",
}
FACTS = {
    "recipient_name": Fact(_("Name")),
    "recipient_owner": Fact(_("Staff contact")),
    "recipient_office": Fact(_("Office")),
    "recipient_enabled": Fact(_("Enabled"), formats.yes_no),
    "safety_hold": Fact(_("Safety hold"), formats.yes_no),
    "payee_id": Fact(_("Payee ID")),
    "channel": Fact(_("Channel"), formats.choice(ChannelName)),
    "address": Fact(_("Address")),
    "postal_address": Fact(_("Mailing address")),
    "consent": Fact(_("Consent"), formats.yes_no),
    "language": Fact(_("Language"), language_name),
    "is_test": Fact(_("Test recipient"), formats.yes_no),
    "bounced": Fact(_("Address bounced"), formats.yes_no),
    "returned": Fact(_("Letter came back"), formats.yes_no),
    "death": Fact(_("Death"), formats.choice(Death)),
    "duplicate": Fact(_("Duplicate record")),
    "merged_into": Fact(_("Merged into")),
    "is_live": Fact(_("Live"), formats.yes_no),
    "is_enabled": Fact(_("Enabled"), formats.yes_no),
    "arrived": Fact(_("Arrived"), formats.yes_no),
    "letters": Fact(_("Letters"), formats.number),
    "message_revision": Fact(_("Version")),
    "revision_digest": Fact(_("Digest"), lambda digest, policy: digest[:12], is_technical=True),
    "note_from": Fact(_("From"), formats.day),
    "to": Fact(_("To")),
    "obstacle": Fact(_("Because"), formats.choice(Obstacle)),
    "reply": Fact(_("Reply"), lambda reply, policy: stored_text(reply), is_technical=True),
}
