import hmac
from datetime import UTC, datetime

from workbench.journal.models import Entry
from workbench.journal.signing import SIGNED, signer


def test_every_column_of_an_entry_is_signed():
    assert {field.attname for field in Entry._meta.concrete_fields} == {*SIGNED, "mac"}


def test_the_message_keeps_its_form_so_that_old_entries_verify_for_good(settings):
    settings.JOURNAL_KEY = "a key"
    whole, part = (datetime(2027, 1, 4, 9, 30, 0, micro, UTC) for micro in (0, 1200))
    values = (7, whole, part, None, "", '{"reason":"Zoë\\n은지"}\t\x1f\x7f/')
    message = (
        '[7,"2027-01-04T09:30:00+00:00","2027-01-04T09:30:00.001200+00:00",null,"",'
        '"{\\"reason\\":\\"Zoë\\\\n은지\\"}\\t\\u001f\x7f/"]'
    )
    assert signer()(values) == hmac.digest(b"a key", message.encode(), "sha256")
