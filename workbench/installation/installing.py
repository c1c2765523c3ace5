"""These functions set up and upgrade an installation, and check that it is ready for use."""

from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext_lazy as _

from cutover.checks import schema
from deliveries.sending.channels import add_channels
from workbench.authority import policy
from workbench.authority.actors import HOST
from workbench.authority.models import Gate, Installation, PolicyVersion
from workbench.authority.refusals import Conflict
from workbench.authority.tokens import digest
from workbench.authority.transaction import authority
from workbench.installation.actions import Install
from workbench.journal.models import key_fingerprint
from workbench.policies import store, upgrades

NOT_SET_UP = _("There is no installation here yet. Run `workbench init` first.")


def migrate() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)


def install(policy_text: str, *, is_demo: bool = False) -> None:
    """Create the installation. A proof needs the gate and policy, so those are written without."""
    policy.parse(policy_text)
    with authority(Install.code, actor=HOST) as current:
        Installation.objects.create(is_demo=is_demo, key_fingerprint=key_fingerprint())
        version = PolicyVersion.objects.create(text=policy_text, digest=digest(policy_text))
        Gate.objects.create(policy=version)
        proof = current.prove()
        proof.record(version, after={"file_digest": version.digest})
        add_channels(proof=proof)


def upgrade() -> upgrades.Upgrade:
    """Bring the database and the policy up to this build, and return how the policy changed."""
    migrate()
    with authority(Install.code, actor=HOST) as current:
        proof = current.prove()
        add_channels(proof=proof)
        upgraded = upgrades.upgrade(current.access.gate.policy)
        if upgraded.changed:
            store.upgrade(upgraded, proof=proof)
    return upgraded


def existing() -> Installation | None:
    if Installation._meta.db_table not in connection.introspection.table_names():
        return None
    return Installation.objects.first()


def has_foreign_tables() -> bool:
    """Return whether another program uses the database. An interrupted `init` does not count."""
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    ours |= {
        MigrationRecorder.Migration._meta.db_table,
        str(settings.CACHES["default"]["LOCATION"]),
    }
    return not ours.issuperset(connection.introspection.table_names())


def require_own_key() -> None:
    """Refuse unless this is an installation, of any version, that has our journal key."""
    if Installation._meta.db_table not in connection.introspection.table_names():
        raise Conflict(NOT_SET_UP)
    # An older version's table may lack the other columns.
    if not (fingerprint := Installation.objects.values_list("key_fingerprint", flat=True).first()):
        raise Conflict(NOT_SET_UP)
    if fingerprint != key_fingerprint():
        raise Conflict(
            _(
                "The journal key is not this database's. Set WORKBENCH_JOURNAL_KEY to the key in "
                "keys/journal of the data directory where it was set up."
            )
        )


def refuse_demo() -> None:
    """Refuse the demo's database, which has a shared password and live channels."""
    if Installation.objects.filter(is_demo=True).exists():
        raise Conflict(
            _(
                "This database holds the demo, which `workbench demo` serves. For a real "
                "installation, set WORKBENCH_DATA to another directory."
            )
        )


def require_ready() -> None:
    """Refuse unless the database and its policy are up to date, and have our journal key."""
    require_own_key()
    if schema.unapplied_migrations():
        raise Conflict(_("The database is from an older version. Run `workbench init` to migrate."))
    # `preflight` and `verify` must still run, to report a damaged policy.
    with suppress(policy.InvalidPolicy):
        if upgrades.missing_settings(Gate.objects.get().policy):
            raise Conflict(_("The policy lacks this version's new settings. Run `workbench init`."))
