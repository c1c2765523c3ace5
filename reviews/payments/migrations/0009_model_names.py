import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("payments", "0008_pay_clean_ids")]

    # The tables keep their names. Triggers are replaced, because each is named after its model.
    operations = [
        migrations.AlterModelTable("Line", "payments_line"),
        migrations.RenameModel("Line", "BatchLine"),
        migrations.AlterModelTable("Opened", "payments_opened"),
        migrations.RenameModel("Opened", "MonthlyJobProgress"),
        migrations.AlterModelTable("Outlay", "payments_outlay"),
        migrations.RenameModel("Outlay", "Disbursement"),
        migrations.AlterModelTable("Queued", "payments_queued"),
        migrations.RenameModel("Queued", "QueuedMonth"),
        pgtrigger.migrations.RemoveTrigger(
            model_name="batchline",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="batchline",
            name="append_only",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="disbursement",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="disbursement",
            name="kept",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="disbursement",
            name="pinned",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="monthlyjobprogress",
            name="guard",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="monthlyjobprogress",
            name="kept",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="queuedmonth",
            name="guard",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batchline",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="64b606427c566d08dd6c1f02379836fb3027ffc1",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_23a1d",
                    table="payments_line",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batchline",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="71fbefed2feea8408dfc4b4b2dc35c090648a685",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_0c754",
                    table="payments_line",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="disbursement",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="6ea7b618ff6211a7c5ae6fb3399159d7cd741796",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_7d304",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="disbursement",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="70582f264e54830a08c3cee09b6e865d8f0e9b2b",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_04887",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="disbursement",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."reference" IS DISTINCT FROM (NEW."reference") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."part" IS DISTINCT FROM (NEW."part") OR OLD."amount" IS DISTINCT FROM (NEW."amount") OR OLD."payee_id" IS DISTINCT FROM (NEW."payee_id") OR OLD."origin" IS DISTINCT FROM (NEW."origin"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="555a63b550f01903f70db233f51c0f70d715335d",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_65dea",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="monthlyjobprogress",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="3cecfae9032b2e86820ee0b3432e4fbc911fd895",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_3c5fc",
                    table="payments_opened",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="monthlyjobprogress",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="8b493396f25f5a233faa126774fb30c3ece8d110",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_d98da",
                    table="payments_opened",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="queuedmonth",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="1447721fc282373a57dbd12ef0fe1f833939484b",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_1bbfd",
                    table="payments_queued",
                    when="BEFORE",
                ),
            ),
        ),
    ]
