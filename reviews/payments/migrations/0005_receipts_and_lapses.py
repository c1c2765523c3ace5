from decimal import Decimal

import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.math
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

# Version 0.1.0 counted a recovery as repaid once it was approved, and let no write-off lapse.
# Their months are queued, so nothing in them can be released until it has been checked again.
CARRY_OVER = """
    SET CONSTRAINTS ALL IMMEDIATE;
    UPDATE payments_adjustment SET remaining = abs(amount), is_unconfirmed = true
    WHERE stage = 'resolved' AND resolution IN ('recovery', 'write_off');
    INSERT INTO payments_queued (agreement_id, month)
    SELECT DISTINCT agreement_id, month FROM payments_adjustment WHERE is_unconfirmed
    ON CONFLICT (agreement_id, month) DO NOTHING;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0003_wider_indexes"),
        ("payments", "0004_wider_indexes"),
        ("reviews", "0003_wider_indexes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RecoveryReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("received_on", models.DateField()),
                ("reference", models.CharField(blank=True)),
            ],
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="adjustment",
            name="only_moves",
        ),
        migrations.AddField(
            model_name="adjustment",
            name="collected",
            field=models.DecimalField(
                db_default=0,
                decimal_places=2,
                default=Decimal("0"),
                help_text="The sum of a recovery's receipts.",
                max_digits=14,
            ),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="is_unconfirmed",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Version 0.1.0 approved it, and kept no record of what happened afterwards.",
            ),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="payee_id",
            field=models.CharField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="payee_id_on_record",
            field=models.CharField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="recipient",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.recipient",
            ),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="remaining",
            field=models.DecimalField(
                db_default=0,
                decimal_places=2,
                default=Decimal("0"),
                help_text="What a recovery has still to collect, or what a write-off still forgives.",
                max_digits=14,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.stage, NEW.stage) NOT IN (('open', 'proposed'), ('open', 'superseded'), ('proposed', 'open'), ('proposed', 'resolved'), ('proposed', 'superseded'), ('resolved', 'resolved'), ('resolved', 'superseded')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="de6f137fe3f317895c7c760a54bd59b6d68bec7b",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_17563",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="as_approved",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."stage" = \'resolved\' AND (OLD."resolution" IS DISTINCT FROM (NEW."resolution") OR OLD."note" IS DISTINCT FROM (NEW."note") OR OLD."proposed_by_id" IS DISTINCT FROM (NEW."proposed_by_id") OR OLD."approved_by_id" IS DISTINCT FROM (NEW."approved_by_id") OR OLD."recipient_id" IS DISTINCT FROM (NEW."recipient_id") OR OLD."payee_id" IS DISTINCT FROM (NEW."payee_id") OR OLD."payee_id_on_record" IS DISTINCT FROM (NEW."payee_id_on_record")))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="f69bab1eea233f044681dfc6d8d5c3bea42a1870",
                    operation="UPDATE",
                    pgid="pgtrigger_as_approved_f6184",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("collected", 0), ("remaining", 0)),
                    models.Q(
                        models.Q(
                            models.Q(("resolution", "recovery"), ("stage", "resolved")),
                            models.Q(
                                ("resolution", "write_off"), ("stage", "resolved"), ("collected", 0)
                            ),
                            _connector="OR",
                        ),
                        ("collected__gte", 0),
                        ("remaining__gte", 0),
                        (
                            "remaining__lte",
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.functions.math.Abs("amount"),
                                "-",
                                models.F("collected"),
                            ),
                        ),
                    ),
                    _connector="OR",
                ),
                name="adjustment_balance",
            ),
        ),
        migrations.AddField(
            model_name="recoveryreceipt",
            name="adjustment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="receipts",
                to="payments.adjustment",
            ),
        ),
        migrations.AddField(
            model_name="recoveryreceipt",
            name="cancels",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cancellation",
                to="payments.recoveryreceipt",
            ),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="status",
            field=models.GeneratedField(
                choices=[
                    ("open", "Open"),
                    ("proposed", "Awaiting approval"),
                    ("resolved", "Resolved"),
                    ("superseded", "Superseded"),
                    ("to_confirm", "To confirm"),
                    ("to_collect", "To collect"),
                    ("repaid", "Repaid"),
                    ("uncollected", "No longer collected"),
                    ("lapsed", "Lapsed"),
                ],
                db_persist=True,
                expression=models.Case(
                    models.When(
                        models.Q(
                            ("resolution", "recovery"),
                            ("stage", "resolved"),
                            ("is_unconfirmed", True),
                        ),
                        then=models.Value("to_confirm"),
                    ),
                    models.When(
                        models.Q(
                            ("resolution", "recovery"), ("stage", "resolved"), ("remaining__gt", 0)
                        ),
                        then=models.Value("to_collect"),
                    ),
                    models.When(
                        models.Q(
                            ("resolution", "recovery"),
                            ("stage", "resolved"),
                            (
                                "collected",
                                django.db.models.expressions.CombinedExpression(
                                    models.F("amount"), "*", models.Value(-1)
                                ),
                            ),
                        ),
                        then=models.Value("repaid"),
                    ),
                    models.When(
                        models.Q(("resolution", "recovery"), ("stage", "resolved")),
                        then=models.Value("uncollected"),
                    ),
                    models.When(
                        models.Q(
                            ("resolution", "write_off"), ("stage", "resolved"), ("remaining", 0)
                        ),
                        then=models.Value("lapsed"),
                    ),
                    default="stage",
                ),
                output_field=models.CharField(),
            ),
        ),
        migrations.AddConstraint(
            model_name="recoveryreceipt",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("amount__gt", 0), ("cancels__isnull", True)),
                    models.Q(("amount__lt", 0), ("cancels__isnull", False)),
                    _connector="OR",
                ),
                name="receipt_sign",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="recoveryreceipt",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="0c035d8b1d42410e6c749c80f60dfce7b1241600",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_35e28",
                    table="payments_recoveryreceipt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="recoveryreceipt",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="49937a4fd662e6732e115c62a428d40e7a8a9e6c",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_349ae",
                    table="payments_recoveryreceipt",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="adjustment",
            index=models.Index(fields=["status", "id"], name="adjustment_by_status"),
        ),
        migrations.RunSQL(CARRY_OVER, migrations.RunSQL.noop),
    ]
