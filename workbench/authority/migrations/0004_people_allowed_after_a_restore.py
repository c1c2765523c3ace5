import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0003_find_any_spelling"),
    ]

    operations = [
        migrations.AddField(
            model_name="gate",
            name="allowed_people",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.BigIntegerField(),
                help_text="From a restore until its access is confirmed: the only people who can sign in.",
                null=True,
                size=None,
            ),
        ),
    ]
