"""Triggers that back up the rules. They stop mistakes; the rules themselves live in Python."""

from collections.abc import Iterable, Mapping

import pgtrigger
from django.db import connection

# An authority transaction sets these for its own duration.
ACTION_SETTING = "workbench.action"
ADMITTED_SETTING = "workbench.admitted"


def guard() -> pgtrigger.Trigger:
    """Refuse a write outside an authority transaction, or one that a pause does not admit."""
    return pgtrigger.Trigger(
        name="guard",
        level=pgtrigger.Statement,
        when=pgtrigger.Before,
        operation=pgtrigger.Insert | pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate,
        func=f"""
            IF coalesce(current_setting('{ACTION_SETTING}', true), '') = '' THEN
                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',
                    TG_TABLE_NAME;
            END IF;
            IF current_setting('{ADMITTED_SETTING}', true) IS DISTINCT FROM 'true'
                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN
                RAISE EXCEPTION 'Refused: the workbench is paused';
            END IF;
            RETURN NULL;
        """,
    )


def append_only() -> pgtrigger.Trigger:
    """Refuse to change or remove a row."""
    return _never("append_only", pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate)


def kept() -> pgtrigger.Trigger:
    """Refuse to remove a row, though it may change."""
    return _never("kept", pgtrigger.Delete | pgtrigger.Truncate)


def revised(column: str = "revision") -> pgtrigger.Trigger:
    """Count every update, so that no change can forget to make open forms stale."""
    return pgtrigger.Trigger(
        name="revised",
        when=pgtrigger.Before,
        operation=pgtrigger.Update,
        func=f"NEW.{column} = OLD.{column} + 1; RETURN NEW;",
    )


def only_moves(column: str, moves: Mapping[str, Iterable[str]]) -> pgtrigger.Trigger:
    """Refuse any update but these moves. A state that may be edited lists itself."""
    pairs = ", ".join(f"('{old}', '{new}')" for old, targets in moves.items() for new in targets)
    return pgtrigger.Protect(
        name="only_moves",
        operation=pgtrigger.Update,
        condition=pgtrigger.Condition(f"((OLD.{column}, NEW.{column}) NOT IN ({pairs}))"),
    )


def admit_migrations(**kwargs: object) -> None:
    """Let this connection past `guard`, since a migration may rewrite data during a pause."""
    with connection.cursor() as cursor:
        cursor.execute(f"SET {ACTION_SETTING} = 'migrate'; SET {ADMITTED_SETTING} = 'true'")


def end_migrations(**kwargs: object) -> None:
    """Undo `admit_migrations`."""
    with connection.cursor() as cursor:
        cursor.execute(f"RESET {ACTION_SETTING}; RESET {ADMITTED_SETTING}")


def _never(name: str, operation: pgtrigger.core.Operation) -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.Before,
        operation=operation,
        func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
    )
