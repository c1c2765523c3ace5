import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authority", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("action", models.CharField()),
                ("subject_type", models.CharField(blank=True)),
                ("subject_id", models.BigIntegerField(null=True)),
                ("run", models.CharField(blank=True)),
                ("detail", models.TextField()),
                ("mac", models.BinaryField()),
                (
                    "actor",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="authority.case",
                    ),
                ),
                (
                    "office",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="authority.office",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["case", "id"], name="entry_by_case"),
                    models.Index(
                        fields=["subject_type", "subject_id", "id"], name="entry_by_subject"
                    ),
                    models.Index(fields=["at", "id"], name="entry_by_time"),
                    models.Index(
                        fields=["action", "at", "id", "office", "actor"], name="entry_by_action"
                    ),
                    models.Index(
                        condition=models.Q(("office__isnull", False)),
                        fields=["office", "at", "id", "actor", "action"],
                        name="entry_by_office",
                    ),
                    models.Index(
                        condition=models.Q(("actor__isnull", False)),
                        fields=["actor", "at", "id", "office", "action"],
                        name="entry_by_actor",
                    ),
                    models.Index(
                        condition=models.Q(("run", ""), _negated=True),
                        fields=["run", "at", "id", "office", "action"],
                        name="entry_by_run",
                    ),
                    models.Index(
                        condition=models.Q(
                            (
                                "subject_type__in",
                                (
                                    "person",
                                    "office",
                                    "policyversion",
                                    "upload",
                                    "channel",
                                    "endpoint",
                                    "client",
                                    "organization",
                                ),
                            )
                        ),
                        fields=["at", "id", "action"],
                        name="entry_administered",
                    ),
                    models.Index(
                        condition=models.Q(("action", "refused")),
                        fields=["actor", "at"],
                        name="entry_refusals",
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="574e4612c200d597354c3127da44ddf8e92db3a7",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_79bea",
                    table="journal_entry",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="151540a43bf240ef9e2a655f192d75063a9e16b5",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_6d2d9",
                    table="journal_entry",
                    when="BEFORE",
                ),
            ),
        ),
    ]
