"""These checks must pass before an installation sends to real people. They only read."""

import os
import stat
from collections.abc import Callable, Iterator
from datetime import timedelta
from email.utils import parseaddr
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from cutover.checks import schema
from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel
from deliveries.ledger.queries import waiting
from deliveries.payer.sender import probe as probe_payer
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import sharing_with
from deliveries.sending.channels import is_configured, probe
from workbench.accounts.preflight import probe as probe_sign_in
from workbench.authority import policy
from workbench.authority.models import Gate
from workbench.authority.refusals import Refusal
from workbench.authority.tokens import digest
from workbench.config import environment
from workbench.database.guards import ACTION_SETTING
from workbench.installation import installing
from workbench.journal.models import Entry

MAX_CLOCK_SKEW = timedelta(seconds=5)
MAX_NAMED = 10


class PreflightResult(NamedTuple):
    passed: bool
    sentence: str


def run() -> Iterator[PreflightResult]:
    yield from _results(host_settings, _("The settings are sound."))
    yield from _results(files, _("The data directory and keys are closed to other users."))
    try:
        installing.require_ready()
    except Refusal as refusal:
        yield PreflightResult(False, str(refusal))
        return
    yield from _results(database, _("The database is up to date, durable and guarded."))
    yield from policy_in_force()
    yield from _results(clock, _("The clock agrees with the database and the journal."))
    yield from (PreflightResult(*each) for each in probe_sign_in())
    yield from channels()
    yield from (PreflightResult(*each) for each in probe_payer())
    yield from _results(shared_addresses, _("No test recipient has a real recipient's address."))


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
            values = {"path": environment.key_path(name), "variable": variable}
            yield _("There is no key in %(path)s or in %(variable)s.") % values


def files() -> Iterator[str]:
    """Check the data directory and key files. An installation on hosted services may have none."""
    keys = [environment.key_path(name) for name in environment.KEYS]
    for path in filter(Path.exists, [environment.data_dir(), keys[0].parent, *keys]):
        found = path.stat()
        if found.st_uid != os.geteuid():
            yield _("%s belongs to another user.") % path
        if found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield _("%(path)s is open to other users. Run: chmod go= %(path)s") % {"path": path}


def database() -> Iterator[str]:
    for name in ("fsync", "synchronous_commit"):
        if _select("current_setting(%s)", name) == "off":
            yield _("PostgreSQL has %s off, so a crash could forget that a message went.") % name
    if _select("current_setting(%s, true)", ACTION_SETTING):
        yield _("This connection sets %s, which lets any write past the guards.") % ACTION_SETTING
    if _select("current_setting('session_replication_role')") == "replica":
        yield _("This connection sets session_replication_role, which turns the guards off.")
        return
    for table, trigger in schema.broken_triggers():
        message = _("The trigger %(trigger)s on %(table)s is missing, changed or disabled.")
        yield message % {"trigger": trigger, "table": table}


def policy_in_force() -> Iterator[PreflightResult]:
    version = Gate.objects.get().policy
    if digest(version.text) != version.digest:
        yield PreflightResult(False, _("%s is not the text that was published.") % version)
        return
    try:
        agency = policy.Policy(version.pk, policy.parse_stored(version.text)).agency
    except Refusal as refusal:
        yield PreflightResult(False, str(refusal))
        return
    values = {"version": version, "zone": agency.time_zone.key, "currency": agency.currency}
    yield PreflightResult(
        True, _("%(version)s is in force, with %(zone)s and %(currency)s.") % values
    )


def clock() -> Iterator[str]:
    before, theirs, after = timezone.now(), _select("clock_timestamp()"), timezone.now()
    if (skew := max(before - theirs, theirs - after)) > MAX_CLOCK_SKEW:
        yield _("This machine's clock is %d seconds from the database's.") % skew.total_seconds()
    if (newest := Entry.objects.latest("pk").at) > timezone.now() + MAX_CLOCK_SKEW:
        yield _("The clock is behind the journal's newest entry, of %s.") % newest.isoformat()


def channels() -> Iterator[PreflightResult]:
    """Report each channel's mode, and whether its provider answers. A probe sends no message."""
    modes = dict(Channel.objects.values_list("name", "is_live"))
    for channel in ChannelName:
        values = {"channel": channel.label, "rows": waiting(channel).count()}
        if channel not in modes:
            yield PreflightResult(
                False, _("%(channel)s is missing. Run `workbench init`.") % values
            )
        elif is_configured(channel):
            live = _("%(channel)s is live. Rows waiting: %(rows)d.")
            rehearsing = _("%(channel)s is in rehearsal. Rows waiting: %(rows)d.")
            yield PreflightResult(True, (live if modes[channel] else rehearsing) % values)
            for name, ok, detail in probe(channel):
                yield PreflightResult(ok, f"{name}: {detail}")
        elif modes[channel]:
            yield PreflightResult(False, _("%(channel)s is live, but is not set up.") % values)
        else:
            yield PreflightResult(
                True, _("%(channel)s is not set up. Rows waiting: %(rows)d.") % values
            )


def shared_addresses() -> Iterator[str]:
    """Report test recipients who share an address with a real one, and so are sent nothing."""
    tests = Recipient.objects.filter(is_test=True).order_by("pk")
    sharing = (test for test in tests if sharing_with(test).filter(is_test=False).exists())
    for test in islice(sharing, MAX_NAMED):
        yield _("The test recipient at %s has the address of a real recipient.") % (
            settings.WORKBENCH_URL + test.get_absolute_url()
        )


def _results(faults: Callable[[], Iterator[str]], success: str) -> list[PreflightResult]:
    """Return a failure for each fault that the check yields, or else one success."""
    return [PreflightResult(False, fault) for fault in faults()] or [PreflightResult(True, success)]


def _select(expression: str, *values: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {expression}", values)
        return cursor.fetchone()[0]
