"""What must hold before an installation sends to real people. Every check only reads."""

import os
import stat
from collections.abc import Callable, Iterator
from datetime import timedelta
from email.utils import parseaddr
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pgtrigger
from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _
from pgtrigger.core import INSTALLED

from deliveries.channels import health
from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel
from deliveries.ledger.queries import waiting
from deliveries.payer.probe import probe as probe_payer
from deliveries.recipients.models import Recipient
from deliveries.recipients.shared_addresses import sharing_with
from deliveries.transports.providers import probe
from workbench.accounts.preflight import probe as probe_sign_in
from workbench.authority import policy
from workbench.authority.models import Gate
from workbench.authority.refusals import Refusal
from workbench.authority.tokens import digest
from workbench.config import environment
from workbench.database.guards import ACTION_SETTING
from workbench.installation import readiness
from workbench.journal.models import Entry

MOST_SKEW = timedelta(seconds=5)
MOST_NAMED = 10


class Result(NamedTuple):
    passed: bool
    sentence: str


def run() -> Iterator[Result]:
    yield from _or_else(host_settings, _("The settings are sound."))
    yield from _or_else(files, _("The data directory and keys are closed to other users."))
    try:
        readiness.require_ready()
    except Refusal as refusal:
        yield Result(False, str(refusal))
        return
    yield from _or_else(database, _("The database is up to date, durable and guarded."))
    yield from policy_in_force()
    yield from _or_else(clock, _("The clock agrees with the database and the journal."))
    yield from (Result(*each) for each in probe_sign_in())
    yield from channels()
    yield from (Result(*each) for each in probe_payer())
    yield from _or_else(shared_addresses, _("No test recipient has a real recipient's address."))


def host_settings() -> Iterator[str]:
    public = urlsplit(settings.WORKBENCH_URL)
    if public.scheme != "https" and not environment.is_loopback(public.hostname):
        yield _("WORKBENCH_URL is not https, so passwords would cross the network in the clear.")
    if settings.EMAIL_HOST and not environment.is_loopback(settings.EMAIL_HOST):
        if "." not in parseaddr(settings.DEFAULT_FROM_EMAIL)[1].partition("@")[2]:
            yield _("WORKBENCH_FROM_EMAIL must be an address at the agency's own domain.")
        if not (settings.EMAIL_USE_TLS or settings.EMAIL_USE_SSL):
            yield _("EMAIL_URL names another machine without TLS. Use smtp+tls:// or smtp+ssl://.")
    for name, variable in environment.KEYS.items():
        if not environment.key(name):
            words = {"path": environment.key_path(name), "variable": variable}
            yield _("There is no key in %(path)s or in %(variable)s.") % words


def files() -> Iterator[str]:
    """With a database service and keys from the environment, there may be none."""
    keys = [environment.key_path(name) for name in environment.KEYS]
    for path in filter(Path.exists, [environment.data_dir(), keys[0].parent, *keys]):
        found = path.stat()
        if found.st_uid != os.geteuid():
            yield _("%s belongs to another user.") % path
        if found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield _("%(path)s is open to other users. Run: chmod go= %(path)s") % {"path": path}


def database() -> Iterator[str]:
    for name in ("fsync", "synchronous_commit"):
        if _ask("current_setting(%s)", name) == "off":
            yield _("PostgreSQL has %s off, so a crash could forget that a message went.") % name
    if _ask("current_setting('session_replication_role')") == "replica":
        yield _("This connection sets session_replication_role, which turns the guards off.")
    if _ask("current_setting(%s, true)", ACTION_SETTING):
        yield _("This connection sets %s, which lets any write past the guards.") % ACTION_SETTING
    for model, trigger in pgtrigger.registered():
        if trigger.get_installation_status(model) != (INSTALLED, True):
            yield _("The trigger %(trigger)s on %(table)s is missing, changed or disabled.") % {
                "trigger": trigger.name,
                "table": model._meta.db_table,
            }


def policy_in_force() -> Iterator[Result]:
    version = Gate.objects.get().policy
    if digest(version.text) != version.digest:
        yield Result(False, _("%s is not the text that was published.") % version)
        return
    try:
        agency = policy.Policy(version.pk, policy.parse_stored(version.text)).agency
    except Refusal as refusal:
        yield Result(False, str(refusal))
        return
    words = {"version": version, "zone": agency.time_zone.key, "currency": agency.currency}
    yield Result(True, _("%(version)s is in force, with %(zone)s and %(currency)s.") % words)


def clock() -> Iterator[str]:
    before, theirs, after = timezone.now(), _ask("clock_timestamp()"), timezone.now()
    if (skew := max(before - theirs, theirs - after)) > MOST_SKEW:
        yield _("This machine's clock is %d seconds from the database's.") % skew.total_seconds()
    if (newest := Entry.objects.latest("pk").at) > timezone.now() + MOST_SKEW:
        yield _("The clock is behind the journal's newest entry, of %s.") % newest.isoformat()


def channels() -> Iterator[Result]:
    """Each channel's mode, and who answers at its provider. A probe sends no message."""
    modes = dict(Channel.objects.values_list("name", "is_live"))
    for medium in ChannelName:
        words = {"channel": medium.label, "rows": waiting(medium).count()}
        if medium not in modes:
            yield Result(False, _("%(channel)s is missing. Run `workbench init`.") % words)
        elif health.is_configured(medium):
            live = _("%(channel)s is live. Rows waiting: %(rows)d.")
            rehearsing = _("%(channel)s is in rehearsal. Rows waiting: %(rows)d.")
            yield Result(True, (live if modes[medium] else rehearsing) % words)
            for name, ok, detail in probe(medium):
                yield Result(ok, f"{name}: {detail}")
        elif modes[medium]:
            yield Result(False, _("%(channel)s is live, but is not set up.") % words)
        else:
            yield Result(True, _("%(channel)s is not set up. Rows waiting: %(rows)d.") % words)


def shared_addresses() -> Iterator[str]:
    """Nothing goes to a test recipient who shares an address with a real one."""
    tests = Recipient.objects.filter(is_test=True).order_by("pk")
    sharing = (test for test in tests if sharing_with(test).filter(is_test=False).exists())
    for test in islice(sharing, MOST_NAMED):
        yield _("The test recipient at %s has the address of a real recipient.") % (
            settings.WORKBENCH_URL + test.get_absolute_url()
        )


def _or_else(faults: Callable[[], Iterator[str]], all_is_well: str) -> list[Result]:
    return [Result(False, fault) for fault in faults()] or [Result(True, all_is_well)]


def _ask(expression: str, *values: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {expression}", values)
        return cursor.fetchone()[0]
