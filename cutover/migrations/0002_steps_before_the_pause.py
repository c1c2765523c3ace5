from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cutover", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="release",
            name="needed_protocol_checks",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="There was a payer or a client when it ended.",
            ),
        ),
        migrations.AddField(
            model_name="step",
            name="is_preparation",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It can be done before the pause."
            ),
        ),
    ]
