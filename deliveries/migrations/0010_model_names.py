import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("deliveries", "0009_plainer_labels")]

    # The tables keep their names. Triggers are replaced, because each is named after its model.
    operations = [
        migrations.AlterModelTable("Rest", "deliveries_rest"),
        migrations.RenameModel("Rest", "SendDelay"),
        migrations.AlterModelTable("Doubt", "deliveries_doubt"),
        migrations.RenameModel("Doubt", "PossibleRepeat"),
        migrations.AlterModelTable("Verdict", "deliveries_verdict"),
        migrations.RenameModel("Verdict", "CurrentFinding"),
        pgtrigger.migrations.RemoveTrigger(
            model_name="currentfinding",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="currentfinding",
            name="kept",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="possiblerepeat",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="senddelay",
            name="guard",
        ),
        migrations.AlterField(
            model_name="currentfinding",
            name="delivery",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                primary_key=True,
                related_name="current_finding",
                serialize=False,
                to="deliveries.delivery",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="currentfinding",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="29f6c39cf583486bdabb462b9ffa8f97c008ce99",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_6483b",
                    table="deliveries_verdict",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="currentfinding",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="71f95c60b63ab6d41e3cba072e2b34fb8f795649",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_dd45f",
                    table="deliveries_verdict",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="possiblerepeat",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="1b9905ab1b0ec7eae830f6ccb19faab126978f36",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_621fb",
                    table="deliveries_doubt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="senddelay",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="d5f9851752964f7d131ee9b4da2700264f5a4629",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_a866a",
                    table="deliveries_rest",
                    when="BEFORE",
                ),
            ),
        ),
    ]
