import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Process",
            fields=[
                (
                    "id",
                    models.IntegerField(
                        help_text="The key of its presence lock.", primary_key=True, serialize=False
                    ),
                ),
                ("role", models.CharField(choices=[("web", "Web"), ("worker", "Worker")])),
                ("host", models.CharField()),
                ("pid", models.PositiveIntegerField()),
                ("build", models.CharField()),
                (
                    "protections",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(), size=None
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("beat_at", models.DateTimeField(help_text="By the database's clock.")),
            ],
        ),
    ]
