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
        ("files", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agreement",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="authority.case",
                    ),
                ),
                ("programme", models.CharField()),
                ("start_date", models.DateField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("suspended", "Suspended"),
                            ("terminated", "Terminated"),
                            ("expired", "Expired"),
                            ("declined", "Declined"),
                        ]
                    ),
                ),
                ("status_since", models.DateField()),
                ("status_reason", models.CharField(blank=True)),
                (
                    "is_reviewed",
                    models.BooleanField(
                        default=False,
                        help_text="The overdue review that it is suspended for is now complete.",
                    ),
                ),
                ("monthly_amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("terms_since", models.DateField()),
                ("per_diem_from", models.DateField(null=True)),
                ("payable_from", models.DateField(help_text="No earlier month is ever paid.")),
                ("imported_on", models.DateField(null=True)),
                (
                    "import_digest",
                    models.CharField(blank=True, help_text="Of the row that it came from."),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "caregiver",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="deliveries.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("saved_at", models.DateTimeField()),
                ("answers", models.JSONField()),
                ("file_ids", models.JSONField()),
                (
                    "saved_by",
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
            name="Findings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("submitted_at", models.DateTimeField()),
                ("completed_on", models.DateField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("continued", "Continued"),
                            ("continued_with_changes", "Continued with changes"),
                            ("suspended", "Suspended"),
                            ("terminated", "Terminated"),
                        ]
                    ),
                ),
                ("monthly_amount", models.DecimalField(decimal_places=2, max_digits=14, null=True)),
                ("effective_on", models.DateField(null=True)),
                ("reason", models.CharField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("evidence_reference", models.CharField(blank=True, max_length=200)),
                (
                    "submitted_by",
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
            name="Evidence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="files.storedfile",
                    ),
                ),
                (
                    "findings",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="evidence",
                        to="reviews.findings",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Handover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "first_month",
                    models.DateField(help_text="Never before that of an earlier handover."),
                ),
                (
                    "agreement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="handovers",
                        to="reviews.agreement",
                    ),
                ),
                (
                    "former",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="deliveries.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Interval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("suspended", "Suspended"),
                            ("terminated", "Terminated"),
                            ("expired", "Expired"),
                            ("declined", "Declined"),
                        ]
                    ),
                ),
                ("starts_on", models.DateField()),
                ("reason", models.CharField(blank=True)),
                ("is_correction", models.BooleanField(default=False)),
                (
                    "agreement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="intervals",
                        to="reviews.agreement",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("paper", "Paper review"), ("renewal", "Renewal")]),
                ),
                ("due_on", models.DateField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("completed", "Completed"),
                            ("superseded", "Superseded"),
                        ],
                        default="open",
                    ),
                ),
                ("superseded_on", models.DateField(null=True)),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("to_do", "To do"),
                            ("submitted", "Awaiting approval"),
                            ("returned", "Returned"),
                        ],
                        default="to_do",
                    ),
                ),
                ("stage_at", models.DateTimeField(null=True)),
                (
                    "verdict",
                    models.TextField(
                        blank=True, help_text="The approver's note, or why it came back."
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("continued", "Continued"),
                            ("continued_with_changes", "Continued with changes"),
                            ("suspended", "Suspended"),
                            ("terminated", "Terminated"),
                        ],
                    ),
                ),
                ("completed_on", models.DateField(null=True)),
                (
                    "agreement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reviews",
                        to="reviews.agreement",
                    ),
                ),
                (
                    "completed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "draft",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.draft",
                    ),
                ),
                (
                    "findings",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.findings",
                    ),
                ),
                (
                    "interval",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.interval",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="findings",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="submissions",
                to="reviews.review",
            ),
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("monthly_amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("starts_on", models.DateField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("start", "Start"),
                            ("amendment", "Amendment"),
                            ("renewal", "Renewal"),
                            ("correction", "Correction"),
                        ]
                    ),
                ),
                (
                    "renewal_due",
                    models.DateField(help_text="The renewal that a renewal set.", null=True),
                ),
                (
                    "agreement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="terms",
                        to="reviews.agreement",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="review",
            name="terms",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.terms",
            ),
        ),
        migrations.AddIndex(
            model_name="agreement",
            index=models.Index(fields=["monthly_amount", "case"], name="agreement_by_amount"),
        ),
        migrations.AddIndex(
            model_name="agreement",
            index=models.Index(
                condition=models.Q(("is_reviewed", True)), fields=["case"], name="reviewed"
            ),
        ),
        migrations.AddIndex(
            model_name="agreement",
            index=models.Index(
                condition=models.Q(("status", "active"), _negated=True),
                fields=["status", "case"],
                name="not_active",
            ),
        ),
        migrations.AddConstraint(
            model_name="agreement",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["pending", "active", "suspended", "terminated", "expired", "declined"],
                    )
                ),
                name="agreement_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="agreement",
            constraint=models.CheckConstraint(
                condition=models.Q(("payable_from__day", 1)), name="payable_from_a_month"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="agreement",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="f638c15bd1cec009b5fbedbe7ad4492d16937ade",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_7cc80",
                    table="reviews_agreement",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="agreement",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="648f938d30ea8c9a54e00fac8b2abf06b779461f",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_52188",
                    table="reviews_agreement",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="agreement",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="86785a690129d4da87c2fd01cdf11b185a578218",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_85876",
                    table="reviews_agreement",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="draft",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="bc5c86b2b2b016fad3ce4bbe6f45507d7d6888f2",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_dba31",
                    table="reviews_draft",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="draft",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="2c91ba5d1a38043474310408589a9738f586024e",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_7170b",
                    table="reviews_draft",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="evidence",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="98224ea4e168476f513d40bcfe62f95c73291325",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_aa37a",
                    table="reviews_evidence",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="evidence",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="9d0d9a04c2aa99f09c2b2826b13b2ff1a07d2dd3",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_ef672",
                    table="reviews_evidence",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="handover",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_month__day", 1)), name="whole_months"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="handover",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="edf9951e9dcac314ad31e0095397f1234ab0c8f7",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_fe783",
                    table="reviews_handover",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="handover",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="1061815716f1c983f826b8d19c2adaa0e4b15c19",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_ff424",
                    table="reviews_handover",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="interval",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="cf9e22fb958b629b3ed5ec8bac2472b6d236e4c1",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_662f1",
                    table="reviews_interval",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="interval",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="ca0605261c1c92f6b613d4ce733c8dacc8e03fe1",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_3b619",
                    table="reviews_interval",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="findings",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("outcome", "continued_with_changes"),
                        ("reason", ""),
                        ("monthly_amount__isnull", False),
                        ("effective_on__isnull", False),
                    ),
                    models.Q(
                        ("monthly_amount__isnull", True),
                        ("effective_on__isnull", True),
                        models.Q(
                            models.Q(("outcome", "continued"), ("reason", "")),
                            models.Q(
                                ("outcome__in", ["suspended", "terminated"]),
                                models.Q(("reason", ""), _negated=True),
                            ),
                            _connector="OR",
                        ),
                    ),
                    _connector="OR",
                ),
                name="findings_proposal",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="findings",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="abdf6c9f33c82e793d73047fc0d8551a4f275529",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_3fe75",
                    table="reviews_findings",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="findings",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="7ba8f2234a4b712f45148f86c5de5eca743278f1",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_964bd",
                    table="reviews_findings",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="terms",
            constraint=models.CheckConstraint(
                condition=models.Q(("monthly_amount__gte", 0)), name="terms_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="terms",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("cause", "renewal"), ("renewal_due__isnull", True), _connector="XOR"
                ),
                name="renewal_sets_due",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="terms",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="6e24498a7700e7ee465f9b1690f4cf4b6d5a4c32",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_2b9e8",
                    table="reviews_terms",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="terms",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="7e36d30f725acce485c4affd1a27812d2f3a206f",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_50a5a",
                    table="reviews_terms",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "open")), fields=["due_on", "id"], name="review_due"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                django.db.models.functions.text.Lower("stage"),
                models.F("due_on"),
                models.F("id"),
                condition=models.Q(("stage", "submitted"), ("state", "open")),
                name="review_submitted",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "completed")),
                fields=["completed_on", "id"],
                name="review_done",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")),
                fields=("agreement", "kind"),
                name="one_open_slot",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("kind__in", ["paper", "renewal"]),
                    ("stage__in", ["to_do", "submitted", "returned"]),
                    ("state__in", ["open", "completed", "superseded"]),
                ),
                name="review_codes",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("stage", "to_do"),
                    models.Q(("findings__isnull", False), ("stage_at__isnull", False)),
                    _connector="OR",
                ),
                name="review_stage",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("state", "completed"),
                        ("completed_on__isnull", False),
                        ("completed_by__isnull", False),
                        ("findings__isnull", False),
                        models.Q(("outcome", ""), _negated=True),
                    ),
                    models.Q(
                        models.Q(("state", "completed"), _negated=True),
                        ("completed_on__isnull", True),
                        ("completed_by__isnull", True),
                        ("outcome", ""),
                    ),
                    _connector="OR",
                ),
                name="review_completion",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state", "superseded"), ("superseded_on__isnull", True), _connector="XOR"
                ),
                name="review_supersession",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("outcome__in", ["", "continued"]),
                        ("terms__isnull", True),
                        ("interval__isnull", True),
                    ),
                    models.Q(
                        ("kind", "renewal"),
                        ("outcome", "continued_with_changes"),
                        ("terms__isnull", False),
                        ("interval__isnull", True),
                    ),
                    models.Q(
                        ("outcome__in", ["suspended", "terminated"]),
                        ("interval__isnull", False),
                        ("terms__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="review_links",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="9e0bc0cae17e5db02f81cb212966f9d7827ed87d",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_dbe3c",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="3296e14f253abb9f60a03b5c6a12654cb1389382",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_ada54",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="c7f8f371b5ce09fbac86ff928cfabf8cf3194a69",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_0095a",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.state, NEW.state) NOT IN (('open', 'open'), ('open', 'completed'), ('open', 'superseded')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="f4176624415e08428c790736a54687ba5653071a",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_b5484",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
    ]
