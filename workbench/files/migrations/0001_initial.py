import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="parts",
                        to="files.storedfile",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedfile",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="76c2d7e43c7b671fee651e340599d14621c90c76",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_bf5c5",
                    table="files_storedfile",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedfile",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="736cf9babc7855d00f95aa26f791035676274051",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_5ecea",
                    table="files_storedfile",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="part",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="3c933789935c8f5aaf972a7696266d8680bbafb6",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_87e1e",
                    table="files_part",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="part",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="58cbb18f646073fac99b1fde54d09b3371fedbd9",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_54f27",
                    table="files_part",
                    when="BEFORE",
                ),
            ),
        ),
    ]
