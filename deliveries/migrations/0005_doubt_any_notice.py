import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0004_people_allowed_after_a_restore"),
        ("deliveries", "0004_find_any_spelling"),
    ]

    operations = [
        migrations.AddField(
            model_name="doubt",
            name="after_case",
            field=models.BigIntegerField(
                db_default=0, default=0, help_text="It covers only the cases with a higher id."
            ),
        ),
        migrations.AddField(
            model_name="doubt",
            name="restored_at",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.AddField(
            model_name="doubt",
            name="sent_at",
            field=models.DateTimeField(
                help_text="When the forgotten notice went, if the replaced database said.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="doubt",
            name="case",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="authority.case",
            ),
        ),
        migrations.AlterField(
            model_name="doubt",
            name="ends_on",
            field=models.DateField(help_text="Null until its days begin to count.", null=True),
        ),
        migrations.AlterField(
            model_name="doubt",
            name="kind",
            field=models.CharField(blank=True),
        ),
    ]
