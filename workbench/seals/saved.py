"""A seal as text, to be kept where the database's owner cannot reach it."""

import json
from datetime import datetime

import orjson
from django.utils.translation import gettext as _

from workbench.authority.refusals import Invalid
from workbench.seals.models import SIGNED, Seal


def as_text(seal: Seal) -> str:
    return orjson.dumps(seal.signed | {"mac": seal.mac}).decode()


def from_text(text: str | bytes) -> Seal:
    try:
        values = json.loads(text)  # Unlike orjson, it takes the encodings that Windows saves in.
        seal = Seal(**{name: values[name] for name in (*SIGNED, "mac")})
        seal.at = datetime.fromisoformat(values["at"])
        is_genuine = seal.is_genuine
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise Invalid(_("This is not a saved seal.")) from error
    if not is_genuine:
        raise Invalid(_("This seal is another installation's, or was changed after it was saved."))
    return seal
