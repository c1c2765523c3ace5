"""Setting a database up as an installation, and checking that it is one before it is used."""

from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext_lazy as _

from deliveries.ledger.store import add_channels
from workbench.authority import policy
from workbench.authority.actions import Action
from workbench.authority.actors import HOST, ActorKind
from workbench.authority.models import Gate, Installation, PolicyVersion
from workbench.authority.refusals import Conflict
from workbench.authority.tokens import digest
from workbench.authority.transaction import authority
from workbench.journal.models import key_fingerprint
from workbench.policies import store, upgrades

NOT_SET_UP = _("There is no installation here yet. Run `workbench init` first.")


class Install(Action[None]):
    code = "install"
    done = _("Installed")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True


def existing() -> Installation | None:
    if Installation._meta.db_table not in connection.introspection.table_names():
        return None
    return Installation.objects.first()


def has_foreign_tables() -> bool:
    """Whether something else uses the database. An `init` that was cut short does not count."""
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    ours |= {
        MigrationRecorder.Migration._meta.db_table,
        str(settings.CACHES["default"]["LOCATION"]),
    }
    return not ours.issuperset(connection.introspection.table_names())


def migrate() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)


def install(policy_text: str, *, is_demo: bool = False) -> None:
    """No proof can come before the gate and the policy, so those two are written without one."""
    policy.parse(policy_text)
    with authority(Install.code, actor=HOST) as current:
        Installation.objects.create(is_demo=is_demo, key_fingerprint=key_fingerprint())
        version = PolicyVersion.objects.create(text=policy_text, digest=digest(policy_text))
        Gate.objects.create(policy=version)
        proof = current.prove()
        proof.record(version, after={"file_digest": version.digest})
        add_channels(proof=proof)


def upgrade() -> list[policy.Keys]:
    """Bring the database and the policy up to this build. Gives what the policy gained."""
    migrate()
    with authority(Install.code, actor=HOST) as current:
        proof = current.prove()
        add_channels(proof=proof)
        in_force = current.access.gate.policy
        if added := upgrades.missing_settings(in_force):
            text = upgrades.with_new_defaults(upgrades.extended(in_force, added))
            added += upgrades.former_defaults(in_force.text)
            store.upgrade(text, added, proof=proof)
    return added


def require_own_key(installation: Installation) -> None:
    if installation.key_fingerprint != key_fingerprint():
        raise Conflict(
            _(
                "The journal key is not this database's. Set WORKBENCH_JOURNAL_KEY to the key in "
                "keys/journal of the data directory where it was set up."
            )
        )


def refuse_demo() -> None:
    """A demo has a shared password and live channels, so it must never become the real thing."""
    if Installation.objects.filter(is_demo=True).exists():
        raise Conflict(
            _(
                "This database holds the demo, which `workbench demo` serves. For a real "
                "installation, set WORKBENCH_DATA to another directory."
            )
        )


def require_ready() -> None:
    if not (installation := existing()):
        raise Conflict(NOT_SET_UP)
    require_own_key(installation)
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise Conflict(_("The database is from an older version. Run `workbench init` to migrate."))
    with suppress(
        policy.InvalidPolicy
    ):  # A damaged policy is for `preflight` and `verify` to name.
        if upgrades.missing_settings(Gate.objects.get().policy):
            raise Conflict(_("The policy lacks this version's new settings. Run `workbench init`."))
