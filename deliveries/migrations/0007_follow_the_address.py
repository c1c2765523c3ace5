import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import deliveries.recipients.models


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0005_keep_refused_forms"),
        ("deliveries", "0006_overtaken_notices"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AddressBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("withdrawal", "Withdrawal"),
                            ("hold", "Hold"),
                            ("bounce", "Bounce"),
                            ("return", "Return"),
                        ]
                    ),
                ),
                (
                    "key",
                    models.TextField(help_text="The address, as `ADDRESS_KEY` or `POSTAL_KEY`."),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="recipient",
            name="recipient_flagged",
        ),
        migrations.AddField(
            model_name="recipient",
            name="bounced",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="recipient",
            name="death",
            field=models.CharField(
                blank=True,
                choices=[
                    ("estate", "Died; notices go to their estate"),
                    ("nobody", "Died; notices go to nobody"),
                    ("unclear", "An agreement ended with a death, and nobody has said whose"),
                ],
                db_default="",
                default="",
            ),
        ),
        migrations.AddField(
            model_name="recipient",
            name="merged_into",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.recipient",
            ),
        ),
        migrations.AddField(
            model_name="recipient",
            name="returned",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="obstacle",
            field=models.CharField(
                blank=True,
                choices=[
                    ("no_address", "there is no address that may be used"),
                    ("disabled", "the recipient is disabled"),
                    ("safety_hold", "the recipient is on a safety hold"),
                    ("consent", "consent withdrawn"),
                    ("address", "the address changed"),
                    ("owner", "the owner changed"),
                    ("moot", "it no longer applies"),
                    ("withdrawn", "its approval was withdrawn"),
                    ("corrected", "the entry that it reported was corrected"),
                    ("overtaken", "a later decision has overtaken it"),
                    ("outdated", "some of its words are out of date"),
                    ("not_caregiver", "the recipient is no longer the caregiver"),
                    ("changed", "the recipient's details changed"),
                    ("older_claim", "an older sender may have sent it"),
                    ("restored", "it may have gone out in the time that a restore forgot"),
                    ("arrived", "the first copy arrived after all"),
                    ("too_long", "it is too long for this channel"),
                    ("bounced", "an earlier notice to this address did not arrive"),
                    ("returned", "a letter came back from their postal address"),
                    ("died", "the recipient has died"),
                    ("alive", "it was written to the estate of someone who is alive"),
                    ("death_unclear", "a death is on record, and nobody has said whose"),
                    ("real_address", "a real recipient has this test recipient's address"),
                    ("by_hand", "a supervisor stopped it"),
                ],
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                django.db.models.functions.text.Lower("address"),
                condition=models.Q(("channel__in", ["email", "telegram"])),
                name="delivery_by_address",
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                django.db.models.functions.text.Lower("address"), name="recipient_by_address"
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                deliveries.recipients.models.PostalKey("postal_address"),
                name="recipient_by_postal_address",
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                django.db.models.functions.comparison.Collate("name", "und-x-icu"),
                models.F("id"),
                condition=models.Q(
                    ("safety_hold", True),
                    ("enabled", False),
                    ("is_test", True),
                    models.Q(
                        models.Q(
                            ("channel", "letter"),
                            ("consent", False),
                            ("address", ""),
                            ("bounced", True),
                            models.Q(("death", ""), _negated=True),
                            _connector="OR",
                        ),
                        models.Q(("postal_address", ""), ("returned", True), _connector="OR"),
                    ),
                    ("bounced", True),
                    ("returned", True),
                    models.Q(("death", ""), _negated=True),
                    _connector="OR",
                ),
                name="recipient_flagged",
            ),
        ),
        migrations.AddField(
            model_name="addressblock",
            name="delivery",
            field=models.ForeignKey(
                help_text="The notice that bounced or came back.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.delivery",
            ),
        ),
        migrations.AddField(
            model_name="addressblock",
            name="recipient",
            field=models.ForeignKey(
                help_text="The record it was placed on.",
                on_delete=django.db.models.deletion.PROTECT,
                related_name="blocks",
                to="deliveries.recipient",
            ),
        ),
        migrations.AddIndex(
            model_name="addressblock",
            index=models.Index(fields=["key", "cause"], name="block_by_address"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="addressblock",
            trigger=pgtrigger.compiler.Trigger(
                name="guard",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF coalesce(current_setting('workbench.action', true), '') = '' THEN\n                RAISE EXCEPTION 'Refused: % is written only in an authority transaction',\n                    TG_TABLE_NAME;\n            END IF;\n            IF current_setting('workbench.admitted', true) IS DISTINCT FROM 'true'\n                    AND EXISTS (SELECT FROM authority_gate WHERE paused) THEN\n                RAISE EXCEPTION 'Refused: the workbench is paused';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="18d7d868e4d485121b9fede076ec58d15eb23cd2",
                    level="STATEMENT",
                    operation="INSERT OR UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_guard_8b0fc",
                    table="deliveries_addressblock",
                    when="BEFORE",
                ),
            ),
        ),
    ]
