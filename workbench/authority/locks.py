"""The gate lock.

It is an advisory lock because a row read FOR SHARE lets a stream of writers starve a pause.
"""

import time
from typing import Any

from django.db import connection

from workbench.authority.actions import Action
from workbench.authority.refusals import ImportRunning
from workbench.database import prepared
from workbench.database.guards import ACTION_SETTING, ADMITTED_SETTING

SPACE, GATE, IMPORT = 0x57424E43, 1, 2
LOCK_TIMEOUT, IDLE_TIMEOUT = "10s", "30s"
# A pause outwaits the longest transaction that it cannot end, such as a full payment batch.
PAUSE_LOCK_TIMEOUT = "5min"

BY_KEY = "set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),"

IMPORTERS = f"""
    FROM pg_locks
    WHERE (locktype, classid, objid, mode) = ('advisory', {SPACE}, {IMPORT}, 'ExclusiveLock')
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def take_gate(action: Action[Any]) -> None:
    """Take the lock once, in the action's mode, and tell the guards which action this is."""
    if action.is_import or action.exclusive:
        _take_import_lock(action)
    lock = "pg_advisory_xact_lock" if action.exclusive else "pg_advisory_xact_lock_shared"
    timeout = PAUSE_LOCK_TIMEOUT if action.ends_imports else LOCK_TIMEOUT
    prepared.run(
        f"""SELECT set_config('lock_timeout', %s, true),
            set_config('idle_in_transaction_session_timeout', '{IDLE_TIMEOUT}', true),
            set_config('pgtrigger.ignore', '{{}}', true), -- Left unset, it slows every trigger.
            set_config('{ACTION_SETTING}', %s, true),
            set_config('{ADMITTED_SETTING}', %s::text, true),
            {BY_KEY * action.finds_by_key}
            {lock}({SPACE}, {GATE})""",
        [timeout, action.code, action.allowed_during_pause],
    )


def _take_import_lock(action: Action[Any]) -> None:
    """Take the import lock without waiting for an import: a pause ends it, and others are refused.

    An import holds the gate for minutes, and every writer would queue behind whoever waited.
    """
    lock = "pg_try_advisory_xact_lock" if action.is_import else "pg_try_advisory_xact_lock_shared"
    with connection.cursor() as cursor:
        while True:
            cursor.execute(f"SELECT {lock}({SPACE}, {IMPORT}), EXISTS (SELECT {IMPORTERS})")
            taken, importing = cursor.fetchone()
            if taken:
                return
            if importing and not action.ends_imports:
                raise ImportRunning
            if importing:
                cursor.execute(f"SELECT pg_terminate_backend(pid) {IMPORTERS}")
            time.sleep(0.005)
