"""Finding deliveries from what a bounce gives: the address that one went to, or its Message-ID."""

import re
from uuid import UUID

from django.db.models import F, Q, Value
from django.db.models.functions import Lower

from deliveries.ledger.models import ELECTRONIC, Delivery
from workbench.database.search import Sought
from workbench.tables.identifiers import clean_identifier

# A Message-ID and a webhook-id are each made from the row's attempt id, which has an index.
ATTEMPT = re.compile(r"[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}", re.IGNORECASE)
ADDRESS = re.compile(r"""[^\s<>()\[\],;:"]+@[^\s<>()\[\],;:"]*\w|^-?[0-9]+(?:/[0-9]+)?$""")


def quoted_in(text: str) -> list[int]:
    """Return the ids of the deliveries whose whole address or id is in this text."""
    text = clean_identifier(text)
    if attempt := ATTEMPT.search(text):
        named = Q(attempt=UUID(attempt[0]))
    elif address := ADDRESS.search(text):
        named = ELECTRONIC & Q(address_key=Lower(Value(address[0])))
    else:
        return []
    rows = Delivery.objects.alias(address_key=Lower("address")).filter(named)
    ids = list(rows.values_list("pk", flat=True))
    # An event's reissues keep its webhook-id.
    while attempt and ids and (reissue := _same_id_after(ids[-1])):
        ids.append(reissue)
    return ids


def _same_id_after(pk: int) -> int | None:
    same = Delivery.objects.filter(predecessor=pk, message_id=F("predecessor__message_id"))
    return same.values_list("pk", flat=True).first()


SEARCH_FIELDS: list[Sought] = ["case__search", "recipient__search", quoted_in]
