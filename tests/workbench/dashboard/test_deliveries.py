"""A bounce gives only an address and a Message-ID, and either finds the delivery."""

from urllib.parse import urlencode

import pytest

from tests.support import make, stuck
from tests.support.desk import Desk

pytestmark = pytest.mark.usefixtures("agency")


@pytest.mark.parametrize("path", ["/deliveries/", "/search/"])
def test_a_delivery_is_found_by_its_message_id_or_the_address_that_it_went_to(path):
    row = stuck.delivered(make.notice(make.agreement(address="Old.Box@example.org")))
    other = make.notice()
    stuck.change_recipient(row, address="new@example.org")
    bare = row.message_id.strip("<>")

    def finds(username, text, delivery):
        page = Desk(username).get(f"{path}?{urlencode({'q': text})}")
        return f'href="{delivery.get_absolute_url()}"' in page.text

    for text in (
        row.message_id,
        bare.upper(),
        bare.partition("@")[0],
        f"Message-ID: {row.message_id}",
        "old.box@example.org",
        "Final-Recipient: rfc822; <OLD.BOX@example.org>.",
    ):
        assert finds("supervisor", text, row), text
        assert not finds("supervisor", text, other)
        assert not finds("outsider", text, row)
