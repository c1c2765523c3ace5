"""DBOS: an asynchronous workflow for each message, on a queue that is polled often.

The workflow has no step of its own, which saves a write and would be repeated just the same.
"""

import asyncio
import os

import aiohttp
import psycopg
import uvloop
from dbos import DBOS
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

from benchmarks import letter

POLL_SECONDS = 0.01
ENQUEUE = """
    SELECT dbos.enqueue_workflow('post', 'webhooks', ARRAY[to_json(body)])
    FROM unnest(%s::text[]) AS body
"""


def main(many: int, senders: int, port: int, is_restart: bool = False) -> None:
    uvloop.run(work(many, senders, port, is_restart))


async def work(many: int, senders: int, port: int, is_restart: bool) -> None:
    database = os.environ["PEER_DATABASE"]
    options = conninfo_to_dict(database)
    url = URL.create(
        "postgresql", options.pop("user"), database=options.pop("dbname"), query=options
    )
    DBOS(config={"name": "peer", "system_database_url": str(url), "log_level": "ERROR"})
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=senders))

    @DBOS.workflow(name="post")
    async def post(body: str) -> None:
        async with session.post(f"http://127.0.0.1:{port}", data=body) as response:
            response.raise_for_status()
            await response.read()

    DBOS.launch()  # This also takes up the workflows that a killed process left.
    await DBOS.register_queue_async(
        "webhooks", worker_concurrency=senders, polling_interval_sec=POLL_SECONDS
    )
    if not is_restart:
        with psycopg.connect(database) as connection:
            connection.execute(ENQUEUE, [[letter.body(n) for n in range(many)]])
            connection.execute("ANALYZE")
    await asyncio.Event().wait()
