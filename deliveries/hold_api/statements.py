"""The statements that every call runs. Building them with the ORM costs more than running them."""

from deliveries.hold_api.models import Hold
from workbench.authority.access import ACCESS_SQL
from workbench.authority.locks import LOCK_TIMEOUT
from workbench.tables.identifiers import clean_identifier_sql

KEY_WAIT = "3s"
HOLD_COLUMNS = [field.attname for field in Hold._meta.concrete_fields if not field.generated]

CALLERS = """
    SELECT client.id AS client_id, client.name, organization.id, organization.code,
        client.scopes, client.calls_a_minute, key.pem, client.retired_at IS NOT NULL,
        (SELECT allowed_people IS NOT NULL FROM authority_gate) AS is_shut_out
    FROM holds_client AS client
    JOIN holds_organization AS organization ON organization.id = client.organization_id
    JOIN holds_publickey AS key ON key.client_id = client.id AND key.revoked_at IS NULL
    WHERE client.name = %(name)s AND client.is_active AND organization.is_active
"""
# A lost count harms nobody, so a client's calls do not queue for the disk on this row.
COUNT_CALL = """
    INSERT INTO holds_meter AS meter (client_id, minute, calls, last_call_at) VALUES (%s, %s, 1, %s)
    ON CONFLICT (client_id) DO UPDATE SET
        calls = CASE WHEN excluded.minute - meter.minute IN (-1, 0) THEN meter.calls + 1 ELSE 1 END,
        minute = CASE WHEN excluded.minute = meter.minute - 1 THEN meter.minute
            ELSE excluded.minute END,
        last_call_at = excluded.last_call_at
    RETURNING calls, set_config('synchronous_commit', 'off', true)
"""
LOCK_KEY = f"""
    SELECT set_config('lock_timeout', '{KEY_WAIT}', true),
        pg_advisory_xact_lock(hashtextextended(%s, %s::bigint)),
        set_config('lock_timeout', '{LOCK_TIMEOUT}', true)
"""
# Neither column ever changes, and another organization's hold is not even waited for.
LOCK_HOLD = f"""
    SELECT {", ".join(HOLD_COLUMNS)} FROM holds_hold
    WHERE public_id = %s AND organization_id = %s FOR NO KEY UPDATE
"""
# Three questions in one round trip, which costs more than any of them.
AFRESH = f"""
    SELECT receipt.fingerprint, receipt.status, receipt.reply, caller.*, access.*
    FROM ({ACCESS_SQL}) AS access, ({CALLERS}) AS caller
    LEFT JOIN holds_receipt AS receipt
        ON receipt.client_id = caller.client_id AND receipt.idempotency_key = %(key)s
    WHERE caller.pem = %(pem)s
"""
TOMBSTONE = "SELECT id FROM holds_tombstone WHERE hold_id = %s AND intent = %s"
# A hold keeps its reference as it was sent, and an earlier version let two spellings be held, so
# no unique index can keep out a second spelling. Claims on one reference take turns instead.
LOCK_REFERENCE = "SELECT pg_advisory_xact_lock(hashtextextended(%s, -1 - %s::bigint))"
CLAIM = f"""
    INSERT INTO holds_hold (public_id, organization_id, client_id, reference, payee, amount,
        currency, notes, state, created_at, expires_at, bind_intent)
    SELECT %(public_id)s, %(organization_id)s, %(client_id)s, %(reference)s, %(payee)s, %(amount)s,
        %(currency)s, %(notes)s, 'live', %(created_at)s, %(expires_at)s, ''
    WHERE NOT EXISTS (
        SELECT FROM holds_hold
        WHERE organization_id = %(organization_id)s AND state IN ('live', 'bound')
            AND {clean_identifier_sql("reference")} = %(clean_reference)s
    )
    RETURNING id
"""
KEEP_RECEIPT = """
    INSERT INTO holds_receipt (client_id, idempotency_key, fingerprint, operation,
        protocol_version, hold_id, bind_intent, body, status, reply, outcome, at)
    VALUES (%(client_id)s, %(idempotency_key)s, %(fingerprint)s, %(operation)s,
        %(protocol_version)s, %(hold_id)s, %(bind_intent)s, %(body)s, %(status)s, %(reply)s,
        %(outcome)s, %(at)s)
    RETURNING id
"""
