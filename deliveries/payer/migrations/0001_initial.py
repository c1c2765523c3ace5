import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authority", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Admission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                (
                    "payment",
                    models.BigIntegerField(db_index=True, help_text="Its id in the application."),
                ),
                ("reference", models.CharField(help_text="The hold's.")),
                ("payee", models.CharField()),
                ("amount", models.DecimalField(decimal_places=2, max_digits=20)),
                ("currency", models.CharField()),
                (
                    "intent",
                    models.UUIDField(
                        help_text="Its fence's id, and so its bind intent.", unique=True
                    ),
                ),
                ("organization", models.CharField()),
                ("admitted_at", models.DateTimeField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("holding", "Asking for a hold"),
                            ("binding", "Fenced: binding"),
                            ("settling", "Fenced: settling"),
                            ("releasing", "Giving up the hold"),
                            ("paid", "Paid"),
                            ("unpaid", "Not paid"),
                        ],
                        default="holding",
                    ),
                ),
                ("hold", models.UUIDField(null=True)),
                ("fenced_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "why",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("changed", "The payment changed before it was fenced"),
                            ("noncommit", "The payer settled it as not committed"),
                            ("closed", "Its blocker was closed by hand"),
                        ],
                    ),
                ),
                (
                    "finding",
                    models.CharField(
                        blank=True,
                        choices=[("recovery", "Reconciled recovery"), ("quarantine", "Quarantine")],
                    ),
                ),
                (
                    "classified_in",
                    models.PositiveIntegerField(help_text="The gate's epoch then.", null=True),
                ),
                (
                    "named_in",
                    models.PositiveIntegerField(
                        help_text="The epoch of the pause in which a release owner authorized it.",
                        null=True,
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "admitted_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="authority.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingCommand",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("commands.admission",),
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                (
                    "origin",
                    models.CharField(db_index=True, help_text="What put it there: older:12."),
                ),
                ("url", models.CharField(help_text="That thing's page.")),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="authority.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Command",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        blank=True, help_text="What asked for it, if no admission did."
                    ),
                ),
                (
                    "operation",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("hold.create", "Hold"),
                            ("hold.bind", "Bind"),
                            ("hold.settle", "Settle"),
                            ("hold.release", "Release the hold"),
                        ],
                    ),
                ),
                (
                    "payer",
                    models.CharField(help_text="The id of the one installation that it may go to."),
                ),
                ("client", models.CharField()),
                ("key", models.CharField()),
                ("path", models.CharField()),
                ("headers", models.TextField(help_text="A JSON object, without the credential.")),
                ("body", models.TextField()),
                ("fingerprint", models.CharField(blank=True)),
                ("record_version", models.CharField()),
                ("actor", models.CharField()),
                ("verdict", models.TextField()),
                ("saved_at", models.DateTimeField()),
                (
                    "named_in",
                    models.PositiveIntegerField(
                        help_text="The epoch of the pause in which a release owner authorized it.",
                        null=True,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting to be sent"),
                            ("sending", "In flight"),
                            ("concluded", "Awaiting its next step"),
                            ("blocked", "Blocked"),
                            ("done", "Done"),
                        ],
                        default="waiting",
                    ),
                ),
                ("tries", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        help_text="By the database's clock. Null is at once.", null=True
                    ),
                ),
                ("lease_ends_at", models.DateTimeField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accepted", "Accepted"),
                            ("refused", "Refused"),
                            ("denied", "Denied"),
                            ("conflict", "Conflict"),
                            ("unavailable", "Unavailable"),
                            ("ambiguous", "Ambiguous"),
                        ],
                    ),
                ),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("reply", models.TextField(blank=True)),
                (
                    "admission",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="commands",
                        to="commands.admission",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accepted", "Accepted"),
                            ("refused", "Refused"),
                            ("denied", "Denied"),
                            ("conflict", "Conflict"),
                            ("unavailable", "Unavailable"),
                            ("ambiguous", "Ambiguous"),
                        ],
                    ),
                ),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("reply", models.TextField(blank=True)),
                ("is_replay", models.BooleanField(default=False)),
                (
                    "command",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="commands.command",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="admission",
            index=models.Index(fields=["case", "month"], name="admission_by_case"),
        ),
        migrations.AddIndex(
            model_name="admission",
            index=models.Index(fields=["stage", "id"], name="admission_by_stage"),
        ),
        migrations.AddConstraint(
            model_name="admission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stage__in", ("holding", "binding", "settling", "releasing"))),
                fields=("case", "month"),
                name="one_unresolved_admission",
            ),
        ),
        migrations.AddConstraint(
            model_name="admission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stage", "paid")), fields=("payment",), name="paid_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="admission",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("stage__in", ("binding", "settling")), _negated=True),
                    models.Q(("fenced_at__isnull", False), ("hold__isnull", False)),
                    _connector="OR",
                ),
                name="fence_has_a_hold",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="admission",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="84eee42340af4d56187876e3ed7702c00c91828b",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_17459",
                    table="commands_admission",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="admission",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="3d2181706c8bd06a7cc56abf91527c3b08770ad5",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_cedb2",
                    table="commands_admission",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="admission",
            trigger=pgtrigger.compiler.Trigger(
                name="revised",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="NEW.revision = OLD.revision + 1; RETURN NEW;",
                    hash="f554b29a5f36ac8132e6b9ce824cba3972baf1d5",
                    operation="UPDATE",
                    pgid="pgtrigger_revised_e3e9e",
                    table="commands_admission",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="admission",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.stage, NEW.stage) NOT IN (('holding', 'holding'), ('holding', 'binding'), ('holding', 'releasing'), ('holding', 'paid'), ('holding', 'unpaid'), ('binding', 'binding'), ('binding', 'paid'), ('binding', 'settling'), ('settling', 'settling'), ('settling', 'paid'), ('settling', 'releasing'), ('releasing', 'releasing'), ('releasing', 'paid'), ('releasing', 'unpaid')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="944f162efbde08f9dfd180168bdfdc1d1dde6179",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_a5789",
                    table="commands_admission",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="admission",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."case_id" IS DISTINCT FROM (NEW."case_id") OR OLD."month" IS DISTINCT FROM (NEW."month") OR OLD."payment" IS DISTINCT FROM (NEW."payment") OR OLD."reference" IS DISTINCT FROM (NEW."reference") OR OLD."payee" IS DISTINCT FROM (NEW."payee") OR OLD."amount" IS DISTINCT FROM (NEW."amount") OR OLD."currency" IS DISTINCT FROM (NEW."currency") OR OLD."intent" IS DISTINCT FROM (NEW."intent") OR OLD."organization" IS DISTINCT FROM (NEW."organization") OR OLD."admitted_by_id" IS DISTINCT FROM (NEW."admitted_by_id") OR OLD."admitted_at" IS DISTINCT FROM (NEW."admitted_at"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="7c643fdfbd0dcece8fe138fcccbe69eff39e5a73",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_9d4cb",
                    table="commands_admission",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.UniqueConstraint(
                fields=("case", "month", "origin"), name="one_block"
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.CheckConstraint(
                condition=models.Q(("month__day", 1)), name="block_a_month"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="block",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="cb47017f73cc57080c5498fc13e866fcbead14b3",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_9762d",
                    table="commands_block",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(
                condition=models.Q(("state", "done"), _negated=True),
                fields=["state", "admission"],
                name="command_open",
            ),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(
                condition=models.Q(("origin", ""), _negated=True),
                fields=["origin"],
                name="command_by_origin",
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.UniqueConstraint(
                fields=("admission", "operation"), name="one_key_for_each_step"
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.CheckConstraint(
                condition=models.Q(("path__startswith", "/")), name="command_path"
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    models.Q(("origin", ""), _negated=True),
                    models.Q(("state", "done"), _negated=True),
                ),
                fields=("origin",),
                name="one_open_resend",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="command",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="c1a6a6bd071dfc21d479985c3f434e522afa6a76",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_ca71d",
                    table="commands_command",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="command",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="c6ae8e5ae3fdeda660a797b441f2fded7adff2ef",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_beda5",
                    table="commands_command",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="command",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.state, NEW.state) NOT IN (('waiting', 'waiting'), ('waiting', 'sending'), ('waiting', 'concluded'), ('waiting', 'done'), ('sending', 'waiting'), ('sending', 'concluded'), ('sending', 'blocked'), ('sending', 'done'), ('concluded', 'done'), ('concluded', 'blocked'), ('blocked', 'waiting'), ('blocked', 'concluded'), ('blocked', 'done')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="0963b4269c37a5c41adb6fe2dc4e4427147f6466",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_3189c",
                    table="commands_command",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="command",
            trigger=pgtrigger.compiler.Trigger(
                name="pinned",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."admission_id" IS DISTINCT FROM (NEW."admission_id") OR OLD."origin" IS DISTINCT FROM (NEW."origin") OR OLD."operation" IS DISTINCT FROM (NEW."operation") OR OLD."payer" IS DISTINCT FROM (NEW."payer") OR OLD."client" IS DISTINCT FROM (NEW."client") OR OLD."key" IS DISTINCT FROM (NEW."key") OR OLD."path" IS DISTINCT FROM (NEW."path") OR OLD."headers" IS DISTINCT FROM (NEW."headers") OR OLD."body" IS DISTINCT FROM (NEW."body") OR OLD."fingerprint" IS DISTINCT FROM (NEW."fingerprint") OR OLD."record_version" IS DISTINCT FROM (NEW."record_version") OR OLD."actor" IS DISTINCT FROM (NEW."actor") OR OLD."verdict" IS DISTINCT FROM (NEW."verdict") OR OLD."saved_at" IS DISTINCT FROM (NEW."saved_at") OR OLD."named_in" IS DISTINCT FROM (NEW."named_in"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="8285f8db7fdf780c6d51e70d063281155d791a3c",
                    operation="UPDATE",
                    pgid="pgtrigger_pinned_0d885",
                    table="commands_command",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("command", "number"), name="one_attempt"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="dba58862b15b3e09e4bf024610df15ac5597424a",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_6e5da",
                    table="commands_attempt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="c64376eba5e036d1c6a3b4b5fcd7cd74f4ddd2f4",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_daa6f",
                    table="commands_attempt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="ends_once",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."ended_at" IS NOT NULL)',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="7a349e2808e7a9d452a315e540ec8b7f16ac6932",
                    operation="UPDATE",
                    pgid="pgtrigger_ends_once_2bfcd",
                    table="commands_attempt",
                    when="BEFORE",
                ),
            ),
        ),
    ]
