"""A restore reads the database that it replaces, to learn what the backup lacks.

This is plain SQL, because that database may be of any version. A column that an earlier version
lacks is read from its row's JSON. Records go by name, because a restore lets ids be used again.
"""

import json
from datetime import datetime, timedelta
from typing import Any, Self

import psycopg
from django.db.models import Max
from psycopg import Connection
from pydantic import BaseModel

from cutover.releases.models import Release, ReleaseKind
from cutover.restore import marker
from cutover.restore.models import WithdrawalKind
from deliveries.ledger.restoring import SentNotice
from workbench.journal.models import Entry


class ReplacedDatabase(BaseModel):
    origin: str  # The MAC of its first journal entry, which tells one installation from another.
    since: datetime
    last_entry_at: datetime
    last_restore_at: datetime | None
    is_sound: bool
    taken: list[tuple[str, str, dict[str, Any]]]  # The kind, name and facts of each `Withdrawal`.
    sent: list[SentNotice]

    @classmethod
    def from_marker(cls, database: Connection[Any]) -> Self | None:
        """Return what an unfinished restore has stored, if it read anything."""
        text = marker.replaced_json(database)
        return cls.model_validate_json(text) if text else None

    def as_text(self) -> str:
        """Return JSON in ASCII, so that it loads whatever the connection's encoding is."""
        return json.dumps(self.model_dump(mode="json"))

    def continues_backup(self, since: datetime) -> bool:
        """Return whether it is of the restored installation, and no older than the backup."""
        first = Entry.objects.earliest("pk")
        later = Entry.objects.filter(at__gt=self.last_entry_at, at__lte=since)
        return bytes(first.mac).hex() == self.origin and not later.exists()

    def is_complete(self) -> bool:
        """Return whether it has all that followed the backup, having had no restore since."""
        restores = Release.objects.filter(kind=ReleaseKind.RESTORE)
        last_restore_at = restores.aggregate(last=Max("started_at"))["last"]
        return self.is_sound and last_restore_at == self.last_restore_at


# A change is dated from the start of its transaction, which may have committed after the backup.
MARGIN = timedelta(days=1)

_OF_PEOPLE = """
    FROM journal_entry AS entry JOIN authority_person AS person ON person.id = entry.subject_id
    WHERE entry.subject_type = 'person' AND entry.at > %(since)s"""

_LAST_CHANGE = f"""
    SELECT person.username, json_build_object('at', max(entry.at)) {_OF_PEOPLE}
        AND entry.action IN ({{}}) GROUP BY person.username"""

_RECIPIENTS = """
    SELECT cases.reference, json_build_object(
        'id', recipient.id, 'name', recipient.name, 'address', recipient.address,
        'postal_address', recipient.postal_address, 'merged_into', newer -> 'merged_into_id',
        'at', changed.contact_at)
    FROM (
        SELECT subject_id, max(at) FILTER (WHERE action = 'recipient.change') AS contact_at
        FROM journal_entry
        WHERE subject_type = 'recipient' AND at > %(since)s AND action <> 'recipient.add'
        GROUP BY subject_id) AS changed
    JOIN deliveries_recipient AS recipient ON recipient.id = changed.subject_id
    CROSS JOIN to_jsonb(recipient) AS newer
    JOIN deliveries_tie AS tie ON tie.recipient_id = recipient.id
    JOIN authority_case AS cases ON cases.id = tie.case_id
    WHERE {}"""

_IS_MERGED = "newer ->> 'merged_into_id' IS NOT NULL"

# Each query returns names and facts. Those that the backup also has are dropped later.
WITHDRAWALS = {
    WithdrawalKind.ACCOUNT: "SELECT username, '{}'::json FROM authority_person WHERE NOT is_active",
    WithdrawalKind.ROLE: f"""
        SELECT revoked.username, json_build_object('role', revoked.role, 'office', office.code)
        FROM (
            SELECT DISTINCT person.id, person.username,
                entry.detail::json #>> '{{before,role}}' AS role,
                (entry.detail::json #>> '{{before,office_id}}')::bigint AS office_id
            {_OF_PEOPLE} AND entry.action = 'grant.revoke') AS revoked
        JOIN authority_office AS office ON office.id = revoked.office_id
        WHERE NOT EXISTS (
            SELECT FROM authority_officegrant AS held
            JOIN auth_permission AS role ON role.id = held.permission_id
            WHERE (held.user_id, held.content_object_id, role.codename)
                = (revoked.id, office.id, revoked.role))""",
    WithdrawalKind.PASSWORD: _LAST_CHANGE.format("'account.password', 'account.accept'"),
    WithdrawalKind.FACTOR: _LAST_CHANGE.format(
        "'account.reset_factor', 'account.remove_factor', 'account.enrol'"
    ),
    WithdrawalKind.LINK: _LAST_CHANGE.format("'account.unlink'"),
    WithdrawalKind.ORGANIZATION: """
        SELECT code, '{}'::json FROM holds_organization WHERE NOT is_active""",
    WithdrawalKind.CLIENT: "SELECT name, '{}'::json FROM holds_client WHERE NOT is_active",
    WithdrawalKind.RETIREMENT: """
        SELECT name, '{}'::json FROM holds_client WHERE is_active AND retired_at IS NOT NULL""",
    WithdrawalKind.SCOPE: """
        SELECT name, json_build_object('scopes', scopes) FROM holds_client WHERE is_active""",
    WithdrawalKind.KEY: """
        SELECT client.name, json_build_object('thumbprint', key.thumbprint)
        FROM holds_publickey AS key JOIN holds_client AS client ON client.id = key.client_id
        WHERE key.revoked_at IS NOT NULL""",
    WithdrawalKind.CHANNEL: "SELECT name, '{}'::json FROM deliveries_channel WHERE NOT is_live",
    WithdrawalKind.CONSENT: _RECIPIENTS.format("NOT recipient.consent"),
    WithdrawalKind.HOLD: _RECIPIENTS.format("recipient.safety_hold"),
    # A merge disables the duplicate, but in the backup that record still gets a family's notices.
    WithdrawalKind.RECIPIENT: _RECIPIENTS.format(
        f"NOT recipient.enabled AND NOT {_IS_MERGED}",
    ),
    WithdrawalKind.MERGE: _RECIPIENTS.format(_IS_MERGED),
    WithdrawalKind.DEATH: _RECIPIENTS.format("newer ->> 'death' IN ('estate', 'nobody')"),
    WithdrawalKind.BOUNCE: _RECIPIENTS.format("(newer -> 'bounced')::boolean"),
    WithdrawalKind.RETURN: _RECIPIENTS.format("(newer -> 'returned')::boolean"),
    WithdrawalKind.ADDRESS: _RECIPIENTS.format("changed.contact_at IS NOT NULL"),
    WithdrawalKind.RESTRICTION: """
        SELECT reference, json_build_object('people', ARRAY(
            SELECT person.username FROM authority_casegrant AS let_in
            JOIN authority_person AS person ON person.id = let_in.user_id
            WHERE let_in.content_object_id = cases.id ORDER BY person.username))
        FROM authority_case AS cases WHERE restricted""",
}

# It may itself have been restored, and people may not have worked through all of that list.
EARLIER_WITHDRAWALS = """
    SELECT listed.kind, listed.name, listed.facts FROM restore_withdrawal AS listed
    JOIN cutover_release AS release ON release.id = listed.restore_id
    WHERE release.ended_at IS NULL OR release.ended_at > %s"""

SENT_NOTICES = """
    SELECT notice.attempt, cases.reference, notice.kind, notice.about, notice.business_day,
        CASE WHEN notice.state IN ('delivered', 'audited') THEN notice.moved_at END, notice.reply
    FROM deliveries_delivery AS notice JOIN authority_case AS cases ON cases.id = notice.case_id
    WHERE notice.moved_at > %(since)s AND notice.recipient_id IS NOT NULL
        AND notice.state IN ('sending', 'delivered', 'audited', 'unknown')
        AND NOT EXISTS (
            SELECT FROM deliveries_verdict WHERE delivery_id = notice.id AND never_went)"""

HISTORY = """
    SELECT (SELECT encode(mac, 'hex') FROM journal_entry ORDER BY id LIMIT 1),
        (SELECT max(at) FROM journal_entry),
        (SELECT max(started_at) FROM cutover_release WHERE kind = 'restore')"""


def read(database: Connection[Any], since: datetime, *, is_sound: bool) -> ReplacedDatabase | None:
    """Read the database, or return None. `is_sound` means that it is believed to be whole."""
    parameters = {"since": since - MARGIN}
    try:
        if marker.exists(database):  # It is only another backup, but it kept what was read.
            stored = ReplacedDatabase.from_marker(database)
            return stored if stored and stored.since <= since else None
        ((origin, last_entry_at, last_restore_at),) = database.execute(HISTORY)
        taken = [
            (kind, *row)
            for kind, query in WITHDRAWALS.items()
            for row in database.execute(query, parameters)
        ]
        if database.execute("SELECT to_regclass('restore_withdrawal')").fetchone() != (None,):
            taken += database.execute(EARLIER_WITHDRAWALS, [since])
        sent = database.execute(SENT_NOTICES, parameters).fetchall()
    except psycopg.Error:
        return None
    if origin is None:
        return None
    return ReplacedDatabase(
        origin=origin,
        since=since,
        last_entry_at=last_entry_at,
        last_restore_at=last_restore_at,
        is_sound=is_sound,
        taken=taken,
        sent=sent,
    )
