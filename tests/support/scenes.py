"""Set-ups that many tests share are run once, and their records are restored for each test."""

from copy import deepcopy
from functools import wraps

from django.conf import settings

from tests.support import snapshot


def shared(set_up):
    """Wrap a function that only writes records, so that later calls restore what the first wrote.

    It runs afresh if the test has already written something, or if it assigns to a setting.
    """
    kept = []

    @wraps(set_up)
    def restore_or_run():
        if not snapshot.is_at_start():
            return set_up()
        if kept:
            tables, result = kept
            snapshot.restore(tables)
            return deepcopy(result)
        assigned = dict(vars(settings._wrapped))
        result = set_up()
        if vars(settings._wrapped) == assigned:
            kept.extend([snapshot.take(), deepcopy(result)])
        return result

    return restore_or_run
