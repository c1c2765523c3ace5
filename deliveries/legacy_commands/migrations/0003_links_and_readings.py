import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import workbench.tables.identifiers


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0003_find_any_spelling"),
        ("holds", "0003_find_any_spelling"),
        ("older", "0002_find_any_spelling"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="oldercommand",
            name="pinned",
        ),
        migrations.RemoveIndex(
            model_name="oldercommand",
            name="older_by_month",
        ),
        migrations.AddField(
            model_name="classification",
            name="meaning",
            field=models.CharField(
                blank=True,
                choices=[
                    ("paid", "The payment was made"),
                    ("not_paid", "The payment was not made, and never will be"),
                ],
                help_text="As a person read it.",
            ),
        ),
        migrations.AddField(
            model_name="oldercommand",
            name="is_in_doubt",
            field=models.BooleanField(
                default=False,
                help_text="Version 0.1.0 called it a success on a receipt that proves none.",
            ),
        ),
        migrations.AddField(
            model_name="oldercommand",
            name="is_linked",
            field=models.BooleanField(
                default=False, help_text="A person chose its case and month."
            ),
        ),
        migrations.AddField(
            model_name="oldercommand",
            name="recorded_month",
            field=models.DateField(help_text="Its month before it was linked.", null=True),
        ),
        migrations.AlterField(
            model_name="classification",
            name="finding",
            field=models.CharField(
                choices=[
                    ("quarantine", "Quarantine"),
                    ("recovery", "Reconciled recovery"),
                    ("success", "Proven success"),
                    ("proposed", "Awaiting a second approver"),
                    ("not_done", "Proven not done"),
                    ("read", "Receipt read, awaiting a second person"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="oldercommand",
            name="finding",
            field=models.CharField(
                choices=[
                    ("quarantine", "Quarantine"),
                    ("recovery", "Reconciled recovery"),
                    ("success", "Proven success"),
                    ("proposed", "Awaiting a second approver"),
                    ("not_done", "Proven not done"),
                    ("read", "Receipt read, awaiting a second person"),
                ],
                default="quarantine",
            ),
        ),
        migrations.AddIndex(
            model_name="oldercommand",
            index=models.Index(
                workbench.tables.identifiers.IdentifierKey("agreement"),
                models.F("month"),
                name="older_by_agreement",
            ),
        ),
        migrations.AddIndex(
            model_name="oldercommand",
            index=models.Index(
                condition=models.Q(("case", None)), fields=["month"], name="older_unmatched"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oldercommand",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."direction" IS DISTINCT FROM (NEW."direction") OR OLD."idempotency_key" IS DISTINCT FROM (NEW."idempotency_key") OR OLD."caller" IS DISTINCT FROM (NEW."caller") OR OLD."reference" IS DISTINCT FROM (NEW."reference") OR OLD."body" IS DISTINCT FROM (NEW."body") OR OLD."actor" IS DISTINCT FROM (NEW."actor") OR OLD."time" IS DISTINCT FROM (NEW."time") OR OLD."record_version" IS DISTINCT FROM (NEW."record_version") OR OLD."path" IS DISTINCT FROM (NEW."path") OR OLD."headers" IS DISTINCT FROM (NEW."headers") OR OLD."receipt_status" IS DISTINCT FROM (NEW."receipt_status") OR OLD."receipt_body" IS DISTINCT FROM (NEW."receipt_body") OR OLD."agreement" IS DISTINCT FROM (NEW."agreement"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="72c05fb872feeea4c3a701cb1bdaac51450e460c",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_038a6",
                    table="older_oldercommand",
                    when="BEFORE",
                ),
            ),
        ),
    ]
