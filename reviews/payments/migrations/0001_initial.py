import django.db.models.deletion
import django.db.models.functions.text
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authority", "0001_initial"),
        ("deliveries", "0001_initial"),
        ("reviews", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Month",
            fields=[
                ("id", models.PositiveIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Opened",
            fields=[
                (
                    "agreement",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="opened",
                        serialize=False,
                        to="reviews.agreement",
                    ),
                ),
                ("through", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Outlay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.CharField()),
                ("month", models.DateField()),
                (
                    "part",
                    models.CharField(
                        blank=True, help_text="Which top-up or reissue: payment:12 or adjustment:7."
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("payee_id", models.CharField(blank=True)),
                (
                    "origin",
                    models.CharField(
                        db_index=True, help_text="What it was recorded under: restore:3."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("monthly", "Monthly payment"),
                            ("top_up", "Top-up"),
                            ("reissue", "Reissue"),
                            ("second", "Second payment, made elsewhere"),
                        ],
                        default="monthly",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("due", "Due"),
                            ("released", "Released"),
                            ("disbursed", "Disbursed"),
                            ("returned", "Returned by the bank"),
                            ("void", "Void"),
                        ],
                        default="due",
                    ),
                ),
                (
                    "days",
                    models.PositiveSmallIntegerField(
                        help_text="That a monthly one pays for.", null=True
                    ),
                ),
                ("payee_id", models.CharField(blank=True)),
                ("payee_name", models.CharField(blank=True)),
                (
                    "fence",
                    models.CharField(
                        blank=True, help_text="What it was released under: batch:12, for one."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queued",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Being recalculated"),
                            ("fenced", "Waits for a batch or command to be settled"),
                            ("old", "A change reaches over a year back"),
                            ("failed", "Could not be calculated"),
                        ],
                        db_default="waiting",
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(db_default=0)),
                ("lease_ends_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True, db_default="")),
            ],
        ),
        migrations.CreateModel(
            name="Adjustment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "is_return",
                    models.BooleanField(
                        help_text="It makes good a payment that the bank returned."
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("proposed", "Awaiting approval"),
                            ("resolved", "Resolved"),
                            ("superseded", "Superseded"),
                        ],
                        default="open",
                    ),
                ),
                (
                    "resolution",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("top_up", "Top-up"),
                            ("reissue", "Reissue"),
                            ("recovery", "Recovery"),
                            ("write_off", "Write-off"),
                        ],
                    ),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "agreement",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="reviews.agreement",
                    ),
                ),
                (
                    "approved_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "proposed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("released", "Awaiting the bank"),
                            ("disbursed", "Disbursed"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="released",
                    ),
                ),
                ("count", models.PositiveIntegerField()),
                ("total", models.DecimalField(decimal_places=2, max_digits=20)),
                ("currency", models.CharField()),
                ("released_at", models.DateTimeField()),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "office",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="authority.office",
                    ),
                ),
                (
                    "released_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="lines",
                        to="payments.batch",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="month",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="7c4f633429ed29e4737dc1411b960d06a72852f4",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_610dd",
                    table="payments_month",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="month",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="b78ccc028b07ee905304ef17a7d6c91d32d3578f",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_2f032",
                    table="payments_month",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="opened",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="fcde2c5426cc68057530beda10f6077fd437dab1",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_c9e62",
                    table="payments_opened",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="opened",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="964e82b8a517dbc696c942e4f2d62658b53f356a",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_9d165",
                    table="payments_opened",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="agreement",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="%(class)ss",
                to="reviews.agreement",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="recipient",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.recipient",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="resolves",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="payouts",
                to="payments.adjustment",
            ),
        ),
        migrations.AddField(
            model_name="outlay",
            name="payment",
            field=models.ForeignKey(
                help_text="Once it is counted.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="payments.payment",
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="payment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="lines",
                to="payments.payment",
            ),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="payment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="adjustments",
                to="payments.payment",
            ),
        ),
        migrations.AddField(
            model_name="queued",
            name="agreement",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="queued_months",
                to="reviews.agreement",
            ),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.CheckConstraint(
                condition=models.Q(("count__gt", 0)), name="batch_not_empty"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="ecf0568b254fd0ec3245b8c7529c73a584baa705",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_56013",
                    table="payments_batch",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="c6c3e101d4236d7a0802c601e7925aca7a3b26f5",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_91222",
                    table="payments_batch",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="3f71931a76805da2014d0aa29100fa23ae1dc3ae",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_877f6",
                    table="payments_batch",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.state, NEW.state) NOT IN (('released', 'disbursed'), ('released', 'withdrawn')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="e54f18cbed221bffc633daa183883f1b3f4c860a",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_67aaf",
                    table="payments_batch",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."office_id" IS DISTINCT FROM (NEW."office_id") OR OLD."count" IS DISTINCT FROM (NEW."count") OR OLD."total" IS DISTINCT FROM (NEW."total") OR OLD."currency" IS DISTINCT FROM (NEW."currency") OR OLD."released_by_id" IS DISTINCT FROM (NEW."released_by_id") OR OLD."released_at" IS DISTINCT FROM (NEW."released_at"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="cf08130718cfe1ea64a1ea5c43d5d203b963ce5b",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_518bd",
                    table="payments_batch",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(fields=["agreement", "month"], name="payment_by_agreement"),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(fields=["month", "state", "id"], name="payment_by_month"),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("payee_id", ""), ("state", "due")),
                fields=["recipient"],
                name="payment_without_payee",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "monthly"), models.Q(("state", "void"), _negated=True)),
                fields=("month", "agreement"),
                name="one_live_payment",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("resolves__isnull", False), models.Q(("state", "void"), _negated=True)
                ),
                fields=("resolves",),
                name="one_live_payout",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="payment_positive"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(("month__day", 1)), name="payment_a_month"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("days__isnull", False), ("kind", "monthly"), ("resolves__isnull", True)
                    ),
                    models.Q(("kind__in", ["top_up", "reissue"]), ("resolves__isnull", False)),
                    models.Q(
                        ("kind", "second"),
                        ("resolves__isnull", True),
                        models.Q(("fence", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="payment_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("fence", ""), ("state__in", ["due", "void"])),
                    models.Q(
                        ("state__in", ["released", "disbursed", "returned"]),
                        models.Q(("fence", ""), _negated=True),
                        models.Q(("payee_id", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="payment_state",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="fc52e88a9c85670bfc007f8f2a2efe359f3e62ca",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_34c78",
                    table="payments_payment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="d568e5b4ef686ed75c1945be99c489c3a5443bf6",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_52868",
                    table="payments_payment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="3e7d9ef2ad53385c5d97c5c2388f71a1b8906eb9",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_d3ae5",
                    table="payments_payment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.state, NEW.state) NOT IN (('due', 'released'), ('due', 'void'), ('released', 'disbursed'), ('released', 'due'), ('disbursed', 'returned')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="400405e0ae71df77d6c4032364d14edc8ee0686d",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_4810d",
                    table="payments_payment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."agreement_id" IS DISTINCT FROM (NEW."agreement_id") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."amount" IS DISTINCT FROM (NEW."amount") OR OLD."kind" IS DISTINCT FROM (NEW."kind") OR OLD."days" IS DISTINCT FROM (NEW."days") OR OLD."recipient_id" IS DISTINCT FROM (NEW."recipient_id") OR OLD."payee_id" IS DISTINCT FROM (NEW."payee_id") OR OLD."payee_name" IS DISTINCT FROM (NEW."payee_name") OR OLD."resolves_id" IS DISTINCT FROM (NEW."resolves_id"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="a87047491813e2cb53c067d632523f82464a792d",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_9c4bc",
                    table="payments_payment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="outlay",
            index=models.Index(
                django.db.models.functions.text.Upper("reference"),
                condition=models.Q(("payment", None)),
                name="outlay_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="outlay",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Upper("reference"),
                models.F("month"),
                models.F("part"),
                name="one_outlay",
            ),
        ),
        migrations.AddConstraint(
            model_name="outlay",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="outlay_positive"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="outlay",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="e6bc3b85097d059f79629a9ca00d0d499f0431d2",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_e2f04",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="outlay",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="e40c983c65799f931c943102f56a9426129d6311",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_ff1ff",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="outlay",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."reference" IS DISTINCT FROM (NEW."reference") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."part" IS DISTINCT FROM (NEW."part") OR OLD."amount" IS DISTINCT FROM (NEW."amount") OR OLD."payee_id" IS DISTINCT FROM (NEW."payee_id") OR OLD."origin" IS DISTINCT FROM (NEW."origin"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="1b8021484f09a5aca9ccba6c0800b6245bd9083a",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_454a9",
                    table="payments_outlay",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(fields=("batch", "payment"), name="one_line"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="line",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="a86841018bf622c4532beeefa1876f7b03d6a3b8",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_8be00",
                    table="payments_line",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="line",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="0a6d31b91faefc6e3cb91cfee6b0e10755c9cc96",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_f93d6",
                    table="payments_line",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="adjustment",
            index=models.Index(fields=["agreement", "month"], name="adjustment_by_agreement"),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stage__in", ("open", "proposed"))),
                fields=("agreement", "month"),
                name="one_unresolved_adjustment",
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount", 0), _negated=True), name="adjustment_not_zero"
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("resolution__in", ["", "write_off"]),
                    models.Q(("amount__gt", 0), ("is_return", False), ("resolution", "top_up")),
                    models.Q(("amount__gt", 0), ("is_return", True), ("resolution", "reissue")),
                    models.Q(("amount__lt", 0), ("resolution", "recovery")),
                    _connector="OR",
                ),
                name="resolution_fits",
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("stage", "superseded"),
                    models.Q(
                        ("approved_by", None),
                        ("proposed_by", None),
                        ("resolution", ""),
                        ("stage", "open"),
                    ),
                    models.Q(
                        models.Q(("resolution", ""), _negated=True),
                        ("proposed_by__isnull", False),
                        models.Q(
                            models.Q(("approved_by", None), ("stage", "proposed")),
                            models.Q(
                                ("approved_by__isnull", False),
                                ("stage", "resolved"),
                                models.Q(
                                    ("approved_by__lt", models.F("proposed_by")),
                                    ("approved_by__gt", models.F("proposed_by")),
                                    _connector="OR",
                                ),
                            ),
                            _connector="OR",
                        ),
                    ),
                    _connector="OR",
                ),
                name="adjustment_stage",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="46b025f7eaba77ee82f4b5c444a58f5026df7941",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_fcd87",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="1a7931a922ec038115925248281253ffdc5503d2",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_82d74",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="6237f9ab8217fbe6d45fd58b9cd8ae473282bb15",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_84a09",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.stage, NEW.stage) NOT IN (('open', 'proposed'), ('open', 'superseded'), ('proposed', 'open'), ('proposed', 'resolved'), ('proposed', 'superseded'), ('resolved', 'superseded')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="0a40c527a221fc6c3ab9c2e59efabe9fbdc41d88",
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
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."agreement_id" IS DISTINCT FROM (NEW."agreement_id") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."amount" IS DISTINCT FROM (NEW."amount") OR OLD."payment_id" IS DISTINCT FROM (NEW."payment_id"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="9c951673ea588669965a016f3cadcc2613a32ddf",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_34589",
                    table="payments_adjustment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="queued",
            constraint=models.UniqueConstraint(fields=("agreement", "month"), name="queued_once"),
        ),
        migrations.AddConstraint(
            model_name="queued",
            constraint=models.CheckConstraint(
                condition=models.Q(("month__day", 1)), name="queued_a_month"
            ),
        ),
        migrations.AddConstraint(
            model_name="queued",
            constraint=models.CheckConstraint(
                condition=models.Q(("state__in", ["waiting", "fenced", "old", "failed"])),
                name="queued_state",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="queued",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="705d3bdaa004e1b430ab0a9846ca84269ebdc1f5",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_7d110",
                    table="payments_queued",
                    when="BEFORE",
                ),
            ),
        ),
    ]
