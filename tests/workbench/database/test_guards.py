import pytest
from django.apps import apps
from django.db import DatabaseError, connection, transaction

from tests.support import make
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority

# Sessions, jobs, capabilities and rate counts are not history. The rest is libraries' bookkeeping.
EXEMPT_APPS = {"sessions", "procrastinate", "contenttypes", "auth", "guardian", "account"}
# Authenticators are guarded through `accounts.Factor`, and the social tables stay empty.
EXEMPT_APPS |= {"mfa", "socialaccount"}
EXEMPT_TABLES = {"authority_capability", "holds_meter", "inventory_process"}
EXEMPT_TABLES |= {"authority_keptfile", "authority_keptpart"}  # A refused form's files, for a day.
APPEND_ONLY = {
    "journal_entry",
    "authority_policyversion",
    "files_storedfile",
    "files_part",
    "reviews_terms",
    "reviews_interval",
    "reviews_findings",
    "reviews_evidence",
    "holds_receipt",
    "holds_tombstone",
}
# The journal keeps what a revoked grant or a lifted block was. Pacing and queues of work are not
# history.
REMOVABLE = {
    "authority_officegrant",
    "authority_casegrant",
    "deliveries_addressblock",
    "deliveries_rest",
    "deliveries_doubt",
    "payments_queued",
    "commands_block",
    "mfa_authenticator",
    "cutover_owner",
    "cutover_retirement",
}

BUSINESS = {
    model._meta.db_table: model
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_label not in EXEMPT_APPS
    and model._meta.managed
    and model._meta.db_table not in EXEMPT_TABLES
}


def refusals(table):
    """What the database says to each kind of write. None of them would touch a row if let in."""
    key = BUSINESS[table]._meta.pk.column
    statements = {
        "insert": f'INSERT INTO {table} ("{key}") SELECT "{key}" FROM {table} WHERE false',
        "update": f'UPDATE {table} SET "{key}" = DEFAULT WHERE false',
        "delete": f"DELETE FROM {table} WHERE false",
        "truncate": f"TRUNCATE {table} CASCADE",
    }
    said = {}
    for kind, statement in statements.items():
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(statement)
                transaction.set_rollback(True)
        except DatabaseError as error:
            said[kind] = str(error).splitlines()[0]
    return said


def let_in(*kinds, tables=BUSINESS):
    return [
        (table, kind)
        for table in sorted(tables)
        for said in [refusals(table)]
        for kind in kinds
        if not said.get(kind, "").startswith("Refused")
    ]


def test_every_business_table_refuses_raw_writes(agency):
    assert let_in("insert", "update", "delete", "truncate") == []


def test_an_authority_transaction_may_insert_and_leaves_no_licence_behind(agency):
    with authority("import.agreements", actor=HOST):
        assert len(let_in("insert")) == len(BUSINESS)
    assert let_in("insert") == []


def test_a_pause_refuses_every_write_of_an_action_that_it_does_not_admit(agency):
    make.pause()
    with authority("import.agreements", actor=HOST):
        assert let_in("insert", "update", "delete", "truncate") == []
        assert refusals("authority_case")["insert"] == "Refused: the workbench is paused"
    with authority("export", actor=HOST):
        assert "insert" not in refusals("journal_entry")


def test_history_cannot_be_changed_even_in_an_authority_transaction(agency):
    with make.past_the_guards():
        assert let_in("update", "delete", "truncate", tables=APPEND_ONLY) == []


def test_no_record_can_be_removed_even_in_an_authority_transaction(agency):
    with make.past_the_guards():
        assert let_in("delete", "truncate", tables=BUSINESS.keys() - REMOVABLE) == []


def test_the_orm_is_refused_too(agency):
    case = make.agreement().case
    with pytest.raises(DatabaseError, match="only in an authority transaction"):
        case.save()
