import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0008_block_known_addresses"),
        ("reviews", "0003_wider_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="agreement",
            name="whose_death",
            field=models.CharField(
                blank=True,
                choices=[
                    ("child", "The child or client"),
                    ("estate", "The caregiver. Write to their estate, by letter."),
                    ("nobody", "The caregiver. Write to nobody."),
                ],
                db_default="",
                default="",
            ),
        ),
        migrations.AddField(
            model_name="findings",
            name="deceased",
            field=models.ForeignKey(
                db_index=False,
                help_text="The caregiver whose death they report.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.recipient",
            ),
        ),
        migrations.AddField(
            model_name="findings",
            name="whose_death",
            field=models.CharField(
                blank=True,
                choices=[
                    ("child", "The child or client"),
                    ("estate", "The caregiver. Write to their estate, by letter."),
                    ("nobody", "The caregiver. Write to nobody."),
                ],
                db_default="",
                default="",
            ),
        ),
    ]
