"""Procrastinate: one asynchronous worker, with one HTTP session for all its jobs."""

import os

import aiohttp
import uvloop
from procrastinate import App, PsycopgConnector

from benchmarks import letter

CONNECTIONS = 8


def main(many: int, senders: int, port: int, is_restart: bool = False) -> None:
    uvloop.run(work(many, senders, port, is_restart))


async def work(many: int, senders: int, port: int, is_restart: bool) -> None:
    database = os.environ["PEER_DATABASE"]
    app = App(connector=PsycopgConnector(conninfo=database, min_size=CONNECTIONS))
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=senders))

    @app.task(name="post")
    async def post(body: str) -> None:
        async with session.post(f"http://127.0.0.1:{port}", data=body) as response:
            response.raise_for_status()
            await response.read()

    async with app.open_async(), session:
        if is_restart:  # Its manual's remedy for a dead worker's jobs, without the wait.
            for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=0):
                await app.job_manager.retry_job(job)
        else:
            await app.schema_manager.apply_schema_async()
            await post.batch_defer_async(*({"body": letter.body(n)} for n in range(many)))
            await app.connector.execute_query_async("ANALYZE")
        await app.run_worker_async(concurrency=senders)
