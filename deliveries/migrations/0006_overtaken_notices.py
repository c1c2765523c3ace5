from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0005_doubt_any_notice"),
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
                    ("overtaken", "a later decision has overtaken it"),
                    ("outdated", "some of its words are out of date"),
                    ("not_caregiver", "the recipient is no longer the caregiver"),
                    ("changed", "the recipient's details changed"),
                    ("older_claim", "an older sender may have sent it"),
                    ("restored", "it may have gone out in the time that a restore forgot"),
                    ("arrived", "the first copy arrived after all"),
                    ("too_long", "it is too long for this channel"),
                    ("by_hand", "a supervisor stopped it"),
                ],
            ),
        ),
    ]
