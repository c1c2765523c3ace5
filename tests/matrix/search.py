from urllib.parse import urlencode

from tests.matrix import page
from tests.support import make
from tests.support.cast import EVERYONE


@page("search", open_to=EVERYONE)
def search():
    """By the caregiver, since the page repeats what was typed."""
    return f"/search/?{urlencode({'q': make.notice().recipient.address})}"
