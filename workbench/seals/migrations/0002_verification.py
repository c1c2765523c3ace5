import django.contrib.postgres.fields
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seals", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(
                        help_text="When it began. It saw nothing that came later."
                    ),
                ),
                ("entries", models.BigIntegerField()),
                ("faults", models.BigIntegerField()),
                (
                    "findings",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        help_text="The first faults of each kind, in words.",
                        size=None,
                    ),
                ),
                (
                    "saved_seal",
                    models.BigIntegerField(
                        help_text="The seal that it was given, if any.", null=True
                    ),
                ),
                ("mac", models.CharField()),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="verification",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="7ee8482d0c99afa72555881117e893bb672919df",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_07ee0",
                    table="seals_verification",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="verification",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="380edf802a30137ace5a2bb2cea358e05fc32ed0",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_20eb6",
                    table="seals_verification",
                    when="BEFORE",
                ),
            ),
        ),
    ]
