from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0006_bad_identifiers"),
    ]

    operations = [
        migrations.AddField(
            model_name="office",
            name="phone",
            field=models.CharField(blank=True, db_default="", default="", max_length=40),
        ),
        migrations.AddField(
            model_name="office",
            name="mailing_address",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="office",
            name="hours",
            field=models.CharField(blank=True, db_default="", default="", max_length=120),
        ),
    ]
