from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0008_block_known_addresses"),
    ]

    operations = [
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
                    ("overtaken", "a later decision changed what it announces"),
                    ("outdated", "some of its words are out of date"),
                    ("not_caregiver", "the recipient is no longer the caregiver"),
                    ("changed", "the recipient's details changed"),
                    ("older_claim", "an older sender may have sent it"),
                    ("restored", "it may repeat a notice sent before a restore"),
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
        migrations.AlterField(
            model_name="recipient",
            name="death",
            field=models.CharField(
                blank=True,
                choices=[
                    ("estate", "Died; notices go to their estate"),
                    ("nobody", "Died; notices go to nobody"),
                    ("unclear", "They may have died. A supervisor must say whether they did."),
                ],
                db_default="",
                default="",
            ),
        ),
    ]
