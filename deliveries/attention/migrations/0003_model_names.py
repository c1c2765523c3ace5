import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("attention", "0002_initial")]

    # The tables keep their names. Triggers are replaced, because each is named after its model.
    operations = [
        migrations.AlterModelTable("Finding", "attention_finding"),
        migrations.RenameModel("Finding", "DeliveryFinding"),
        migrations.RenameModel("Row", "AnnotatedDelivery"),
        pgtrigger.migrations.RemoveTrigger(
            model_name="deliveryfinding",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="deliveryfinding",
            name="append_only",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deliveryfinding",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="2dcc91a0e4ca8e4c56bc70bf5e5e1be3113f7564",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_f5c2d",
                    table="attention_finding",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deliveryfinding",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="72b5e06ec241e3717ed831a3760ed694f79b6a70",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_de601",
                    table="attention_finding",
                    when="BEFORE",
                ),
            ),
        ),
    ]
