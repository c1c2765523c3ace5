import django.contrib.postgres.fields
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authority", "0001_initial"),
        ("reviews", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Skip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("as_of", models.DateField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("previewed", "Previewed"),
                            ("executing", "Running"),
                            ("observed", "Observed"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                        ]
                    ),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "waived",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("reviewed", "Its review is complete, so it can be reinstated"),
                                ("findings", "Findings were submitted or returned lately"),
                                ("unwarned", "No warning was delivered in time"),
                            ]
                        ),
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "reason",
                    models.TextField(blank=True, help_text="Why held-back rows were included."),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("lease_ends_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "failure",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("paused", "The workbench was paused, which stopped it."),
                            (
                                "crashed",
                                "It crashed: its process stopped, or no worker took it up.",
                            ),
                            (
                                "not_permitted",
                                "The person who started it lost the authority to run it.",
                            ),
                            ("error", "An error stopped it. The worker's log has the details."),
                        ],
                    ),
                ),
                (
                    "announcement",
                    models.CharField(
                        blank=True, choices=[("prepared", "Prepared"), ("failed", "Failed")]
                    ),
                ),
                (
                    "executed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "office",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="authority.office",
                    ),
                ),
                (
                    "previewed_by",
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
            name="Row",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "leg",
                    models.CharField(
                        choices=[
                            ("suspend", "Suspend"),
                            ("terminate", "Terminate"),
                            ("handoff", "Hand off"),
                        ]
                    ),
                ),
                (
                    "hold",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("reviewed", "Its review is complete, so it can be reinstated"),
                            ("findings", "Findings were submitted or returned lately"),
                            ("unwarned", "No warning was delivered in time"),
                        ],
                    ),
                ),
                (
                    "is_ready",
                    models.BooleanField(
                        help_text="Nothing holds it back, or a person included it."
                    ),
                ),
                (
                    "is_chosen",
                    models.BooleanField(
                        help_text="It is ready, and the run is to enforce its leg."
                    ),
                ),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("changed", "Changed"),
                            ("moved_on", "Left: it no longer met the rule"),
                            ("held", "Left: it had since been held back"),
                            ("not_permitted", "Left: outside the executor's authority"),
                            ("switched_off", "Left: the switch was turned off"),
                            ("busy", "Left: other work was holding it"),
                        ],
                    ),
                ),
                (
                    "agreement",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="sweep_rows",
                        to="reviews.agreement",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.review",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rows",
                        to="sweep.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Handoff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("per_diem_from", models.DateField()),
                (
                    "agreement",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="handoffs",
                        to="reviews.agreement",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sweep.run",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skip",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="2239d76e0bf50f5a29d0c22fadc43b1d0d6c1849",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_92b7a",
                    table="sweep_skip",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skip",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="ab70b1036513a3ef1dd12ee645f3a5d13e9c607c",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_476fe",
                    table="sweep_skip",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(
                    ("state", "previewed"),
                    models.Q(
                        ("announcement", ""), ("state__in", ("observed", "completed", "failed"))
                    ),
                    _connector="OR",
                ),
                fields=["id"],
                name="run_loose_end",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("office__isnull", True)),
                fields=("as_of",),
                name="one_run_a_day",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "executing")),
                fields=("state",),
                name="one_run_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state", "executing"), ("lease_ends_at__isnull", True), _connector="XOR"
                ),
                name="running_has_lease",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(("state", "failed"), ("failure", ""), _connector="XOR"),
                name="failed_says_why",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("waived", []),
                    models.Q(
                        ("previewed_by__isnull", False), models.Q(("reason", ""), _negated=True)
                    ),
                    _connector="OR",
                ),
                name="only_a_person_waives",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="c091d03fcd697fa2d9dac6db7071ea01fa4b0e3a",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_e3f4c",
                    table="sweep_run",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="9d659ef274e3b5e6cf17f77d6160b96b2a3ea620",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_a5d81",
                    table="sweep_run",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.state, NEW.state) NOT IN (('previewed', 'executing'), ('previewed', 'expired'), ('executing', 'executing'), ('executing', 'observed'), ('executing', 'completed'), ('executing', 'failed'), ('observed', 'observed'), ('completed', 'completed'), ('failed', 'failed')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="9c082d115cca4669c831b754a50704389c28ccd1",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_ae361",
                    table="sweep_run",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("result", "changed")), fields=["leg"], name="row_changed"
            ),
        ),
        migrations.AddConstraint(
            model_name="row",
            constraint=models.UniqueConstraint(fields=("run", "agreement"), name="one_row_a_run"),
        ),
        migrations.AddConstraint(
            model_name="row",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("is_chosen", True), ("is_ready", True)),
                    models.Q(("is_chosen", False), ("result", "")),
                    _connector="OR",
                ),
                name="only_chosen_rows_change",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="row",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="ce6341b80cc20a0e06e4c3d0432d6a0527dad5de",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_a6472",
                    table="sweep_row",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="row",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="66c7dfec8f0e58b0da1cb6447256b64d5617cd0a",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_kept_da418",
                    table="sweep_row",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="row",
            trigger=pgtrigger.compiler.Trigger(
                name="only_moves",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.result, NEW.result) NOT IN (('', 'changed'), ('', 'moved_on'), ('', 'held'), ('', 'not_permitted'), ('', 'switched_off'), ('', 'busy')))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="8882e8f7ed3cbb6a8518f63db86b02be07081e0f",
                    operation="UPDATE",
                    pgid="pgtrigger_only_moves_97d5a",
                    table="sweep_row",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="row",
            trigger=pgtrigger.compiler.Trigger(
                name="pins",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."run_id" IS DISTINCT FROM (NEW."run_id") OR OLD."agreement_id" IS DISTINCT FROM (NEW."agreement_id") OR OLD."review_id" IS DISTINCT FROM (NEW."review_id") OR OLD."leg" IS DISTINCT FROM (NEW."leg") OR OLD."hold" IS DISTINCT FROM (NEW."hold") OR OLD."is_ready" IS DISTINCT FROM (NEW."is_ready") OR OLD."is_chosen" IS DISTINCT FROM (NEW."is_chosen"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="6a0cfd485b52a1505ba7e7699f116cebf9bf9612",
                    operation="UPDATE",
                    pgid="pgtrigger_pins_a9d6b",
                    table="sweep_row",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="handoff",
            constraint=models.UniqueConstraint(
                fields=("agreement", "per_diem_from"), name="one_handoff"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="handoff",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="b7b646ffd1f45b60af9bc555fa3d9065907381d6",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_00096",
                    table="sweep_handoff",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="handoff",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="958d7c781699a328323f690361030959bb36f699",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_70a71",
                    table="sweep_handoff",
                    when="BEFORE",
                ),
            ),
        ),
    ]
