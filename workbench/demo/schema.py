"""A new demo's tables, made straight from the models.

Migrating would take longer than all the rest of its start, since Django rebuilds the models after
each step. A test holds the two schemas to be the same.
"""

import pgtrigger
from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from workbench.installation import installing

# Its migrations are SQL, which its models only look into.
LEFT_TO_MIGRATE = "procrastinate"


def create() -> None:
    if not connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            for model in apps.get_models():
                if model._meta.can_migrate(connection):
                    editor.create_model(model)
            for owner, trigger in pgtrigger.registered():
                if owner._meta.proxy:
                    trigger.install(owner)
            recorder = MigrationRecorder(connection)
            recorder.ensure_schema()
            recorder.migration_qs.bulk_create(
                recorder.Migration(app=app, name=name)
                for app, name in MigrationLoader(None).disk_migrations
                if app != LEFT_TO_MIGRATE
            )
    installing.migrate()
