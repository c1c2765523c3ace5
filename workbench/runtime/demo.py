import gc
import json
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.management import CommandError
from django.db import connection
from django.test import override_settings

from workbench.authority.actors import HOST
from workbench.demo import payer, schema
from workbench.demo.caseload import SIZES
from workbench.demo.seeding import seed
from workbench.installation import installing
from workbench.runtime import private_files
from workbench.runtime.progress import progress_bars
from workbench.seals import sealing


def prepare(size: str | None, maildir: Path) -> str:
    """Create the demo if it is new, or upgrade it, and return its password."""
    data_dir, record = settings.DATA_DIR, settings.DATA_DIR / "demo-made.json"
    if existing := installing.existing():
        if not existing.is_demo:
            raise CommandError(
                f"The database of {data_dir} holds a real installation, so the demo will not "
                "touch it. Set WORKBENCH_DATA to another directory, and unset DATABASE_URL."
            )
        facts = json.loads(record.read_text()) if record.exists() else None
        if facts is None or size not in (None, facts["size"]):
            raise CommandError(
                f"The demo in {data_dir} is unfinished or of another size. Delete it first."
            )
        installing.require_own_key()
        installing.upgrade()
        return str(facts["password"])
    if os.environ.get("DATABASE_URL") and installing.has_foreign_tables():
        raise CommandError(
            "DATABASE_URL names a database that is in use, so the demo will not touch it. "
            "Unset DATABASE_URL."
        )
    print("Making a synthetic agency…", flush=True)
    size, password = size or "small", secrets.token_urlsafe(12)
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # An unfinished demo is thrown away, so only its last commit needs to wait for the disk.
    connection.cursor().execute("SET synchronous_commit = off")
    with ThreadPoolExecutor() as pool:
        hashed = pool.submit(make_password, password)
        schema.create()
    gc.freeze()  # Each batch of payments runs the collector, which need not look at all this.
    # The host's own payer, if it has one, is left alone.
    with override_settings(PAYER=None), progress_bars() as bar:
        task = bar.add_task("Agreements")
        seed(
            SIZES[size],
            hashed_password=hashed.result(),
            maildir=maildir,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    payer.seed()
    connection.cursor().execute("RESET synchronous_commit")
    sealing.seal(HOST)
    private_files.write(record, json.dumps({"size": size, "password": password}))
    return password
