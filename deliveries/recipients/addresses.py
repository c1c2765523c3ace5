"""Validating an electronic address."""

import re

import idna
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from deliveries.codes import RECIPIENT_CHANNELS, ChannelName

CHAT = re.compile(r"-?[1-9][0-9]{0,18}(/[1-9][0-9]{0,9})?")


def check_address(channel: str, address: str) -> None:
    """Raise ValidationError unless a recipient can be reached at this address by this channel."""
    if channel == ChannelName.LETTER:
        return
    if channel not in dict(RECIPIENT_CHANNELS):
        raise ValidationError(_("A person is reached by email, Telegram or letter."))
    if not address:
        raise ValidationError(_("This channel needs an address."))
    if channel == ChannelName.EMAIL:
        _check_email(address)
    elif not CHAT.fullmatch(address):
        raise ValidationError(
            _(
                "A Telegram address is a chat's number, such as 123456789, or a chat's and a "
                "thread's, such as -1001234567890/42."
            )
        )


def ascii_domain(domain: str) -> str:
    """Return a domain as DNS spells it, or raise UnicodeError.

    Python's own codec follows IDNA 2003, which turns straße.example into another domain.
    """
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()


def _check_email(address: str) -> None:
    validate_email(address)
    mailbox, _at, domain = address.rpartition("@")
    # A mail library would read either as something other than one plain mailbox.
    if '"' in mailbox or "=?" in mailbox:
        raise ValidationError(_("An email address with quotation marks or “=?” is not supported."))
    if address.isascii():
        return
    try:
        mailbox.encode("ascii")
        ascii_domain(domain)
    except UnicodeError as error:
        raise ValidationError(validate_email.message) from error
