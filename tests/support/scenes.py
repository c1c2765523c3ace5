"""Set-ups that several tests share are run once, and their records are restored for each test."""

from copy import deepcopy
from functools import wraps

from django.conf import settings

from tests.support import snapshot

# Only the latest is kept, so that no test is given records that have had time to expire.
_latest = {}


def shared(set_up):
    """Wrap a function that only writes records, so that a repeat restores what it last wrote.

    It runs afresh if the test has already written something, or if a setting has been assigned.
    """

    @wraps(set_up)
    def restore_or_run():
        if not snapshot.is_at_start():
            return set_up()
        if set_up in _latest:
            tables, result = _latest[set_up]
            snapshot.restore(tables)
            return deepcopy(result)
        result = set_up()
        if not any(map(str.isupper, vars(settings._wrapped))):
            _latest.clear()
            _latest[set_up] = snapshot.take(), deepcopy(result)
        return result

    return restore_or_run
