from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext_lazy as _

from workbench.authority import policy
from workbench.authority.models import Gate, Installation
from workbench.authority.refusals import Conflict
from workbench.journal.models import key_fingerprint
from workbench.policies import upgrades

NOT_SET_UP = _("There is no installation here yet. Run `workbench init` first.")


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
