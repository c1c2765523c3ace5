import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("restore", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="restore",
            name="replaced_read_to",
            field=models.DateTimeField(
                help_text="The last change in the database that it replaced, if that was read.",
                null=True,
            ),
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("account", "Account disabled"),
                            ("role", "Role revoked"),
                            ("password", "Password changed"),
                            ("factor", "Second factor removed or replaced"),
                            ("link", "Single sign-on unlinked"),
                            ("organization", "Organization revoked"),
                            ("client", "Client revoked"),
                            ("retirement", "Client retired"),
                            ("scope", "Client's scopes narrowed"),
                            ("key", "Key revoked"),
                            ("channel", "Channel returned to rehearsal"),
                            ("consent", "Consent withdrawn"),
                            ("hold", "Safety hold placed"),
                            ("recipient", "Recipient disabled"),
                            ("restriction", "Case restricted"),
                        ]
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="A username, a case's reference, or another record's name."
                    ),
                ),
                (
                    "facts",
                    models.JSONField(help_text="What else its kind needs, such as the role."),
                ),
                (
                    "restore",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="withdrawals",
                        to="restore.restore",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="823a1d6c42f87e0ced822ec27993ee0f51bad3f1",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_fc027",
                    table="restore_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Refused: % would lose history from %', TG_OP, TG_TABLE_NAME;",
                    hash="0a5f36186ce3ff492a240a7816328aff29319056",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_caaba",
                    table="restore_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
    ]
