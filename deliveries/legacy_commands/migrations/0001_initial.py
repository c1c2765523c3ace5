import django.db.models.deletion
import django.db.models.functions.text
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import workbench.database.search


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authority", "0001_initial"),
        ("holds", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="OlderCommand",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("direction", models.CharField(choices=[("sent", "Sent"), ("served", "Served")])),
                ("idempotency_key", models.CharField()),
                ("caller", models.CharField()),
                ("reference", models.CharField()),
                ("body", models.TextField()),
                ("actor", models.CharField()),
                ("time", models.DateTimeField()),
                ("record_version", models.CharField(blank=True)),
                ("path", models.CharField(blank=True)),
                (
                    "headers",
                    models.JSONField(
                        default=list, help_text="Names and values, without credentials."
                    ),
                ),
                ("receipt_status", models.PositiveSmallIntegerField(null=True)),
                ("receipt_body", models.TextField(blank=True)),
                (
                    "agreement",
                    models.CharField(help_text="The part of the reference that names one."),
                ),
                ("month", models.DateField(null=True)),
                (
                    "search",
                    models.GeneratedField(
                        db_persist=True,
                        expression=workbench.database.search.Folded("idempotency_key", "caller"),
                        output_field=models.TextField(),
                    ),
                ),
                (
                    "is_counted",
                    models.BooleanField(
                        default=False, help_text="Its case's month knows it was paid."
                    ),
                ),
                (
                    "finding",
                    models.CharField(
                        choices=[
                            ("quarantine", "Quarantine"),
                            ("recovery", "Reconciled recovery"),
                            ("success", "Proven success"),
                            ("proposed", "Awaiting a second approver"),
                            ("not_done", "Proven not done"),
                        ],
                        default="quarantine",
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="authority.case",
                    ),
                ),
                (
                    "client",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="holds.client",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Classification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "finding",
                    models.CharField(
                        choices=[
                            ("quarantine", "Quarantine"),
                            ("recovery", "Reconciled recovery"),
                            ("success", "Proven success"),
                            ("proposed", "Awaiting a second approver"),
                            ("not_done", "Proven not done"),
                        ]
                    ),
                ),
                ("evidence", models.TextField()),
                ("at", models.DateTimeField()),
                ("receipt", models.TextField(blank=True)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14, null=True)),
                (
                    "was_paid_already",
                    models.BooleanField(default=False, help_text="Its month, by something else."),
                ),
                (
                    "payer",
                    models.CharField(
                        blank=True, help_text="The installation that it was reconciled with."
                    ),
                ),
                (
                    "payer_client",
                    models.CharField(blank=True, help_text="What that one knows its caller as."),
                ),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "client",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="holds.client",
                    ),
                ),
                (
                    "command",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="classifications",
                        to="older.oldercommand",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="oldercommand",
            index=models.Index(
                django.db.models.functions.text.Upper("agreement"),
                models.F("month"),
                name="older_by_month",
            ),
        ),
        migrations.AddIndex(
            model_name="oldercommand",
            index=models.Index(fields=["reference"], name="older_by_reference"),
        ),
        migrations.AddIndex(
            model_name="oldercommand",
            index=models.Index(fields=["finding", "id"], name="older_by_finding"),
        ),
        migrations.AddConstraint(
            model_name="oldercommand",
            constraint=models.UniqueConstraint(
                fields=("idempotency_key", "caller", "direction"), name="one_older_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="oldercommand",
            constraint=models.UniqueConstraint(
                fields=("client", "idempotency_key"), name="one_older_key_a_client"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oldercommand",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="cd5adcdf72f9615c6083a1e37fe95feeadf4bb69",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_17a50",
                    table="older_oldercommand",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oldercommand",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="f75757aad96033b3ab09f48eb8d3e79561fbd6af",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_d4d52",
                    table="older_oldercommand",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oldercommand",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="b94eb7b9551881f07f960d062d5e87d682deb32b",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_ec7a7",
                    table="older_oldercommand",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oldercommand",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."direction" IS DISTINCT FROM (NEW."direction") OR OLD."idempotency_key" IS DISTINCT FROM (NEW."idempotency_key") OR OLD."caller" IS DISTINCT FROM (NEW."caller") OR OLD."reference" IS DISTINCT FROM (NEW."reference") OR OLD."body" IS DISTINCT FROM (NEW."body") OR OLD."actor" IS DISTINCT FROM (NEW."actor") OR OLD."time" IS DISTINCT FROM (NEW."time") OR OLD."record_version" IS DISTINCT FROM (NEW."record_version") OR OLD."path" IS DISTINCT FROM (NEW."path") OR OLD."headers" IS DISTINCT FROM (NEW."headers") OR OLD."receipt_status" IS DISTINCT FROM (NEW."receipt_status") OR OLD."receipt_body" IS DISTINCT FROM (NEW."receipt_body") OR OLD."agreement" IS DISTINCT FROM (NEW."agreement") OR OLD."month" IS DISTINCT FROM (NEW."month"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="4c150c23662d2a80d84ef4c2d31ac6cc8c8c3b5b",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_038a6",
                    table="older_oldercommand",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="classification",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="82bd1669e2289664f83e3fd98d145aef5e12486c",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_d9b0d",
                    table="older_classification",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="classification",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="a69e12dde16ce4dcd3a2034a7af818a3e455cf4d",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_278d3",
                    table="older_classification",
                    when="BEFORE",
                ),
            ),
        ),
    ]
