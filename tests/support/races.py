"""Races between real connections, ordered by database locks that the test holds."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

import psycopg
from django.db import connection

PATIENCE_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


def in_background(work):
    """A future for the work, which runs on a thread and a connection of its own."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(run)
    pool.shutdown(wait=False)
    return future


def at_once(*works):
    barrier = Barrier(len(works))
    futures = [in_background(lambda work=work: (barrier.wait(), work())[1]) for work in works]
    return [future.result(PATIENCE_SECONDS) for future in futures]


@contextmanager
def other_connection():
    """Its transaction commits, and its locks go, when the block ends."""
    parameters = connection.get_connection_params()
    del parameters["cursor_factory"], parameters["context"]
    with psycopg.connect(**parameters) as other:
        yield other


@contextmanager
def holding(record):
    """Hold a row's lock, so that whoever needs it waits."""
    meta = record._meta
    with other_connection() as other:
        other.execute(
            f"SELECT FROM {meta.db_table} WHERE {meta.pk.column} = %s FOR NO KEY UPDATE",
            [record.pk],
        )
        yield other


def wait_for_waiters(many):
    def waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0] >= many

    wait_until(waiting)


@contextmanager
def failing_inserts(table):
    with connection.cursor() as cursor:
        cursor.execute(
            f"""CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE EXCEPTION 'The disk is full'; END $$;
            CREATE TRIGGER fail BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION fail()"""
        )
        try:
            yield
        finally:
            cursor.execute("DROP FUNCTION fail CASCADE")
