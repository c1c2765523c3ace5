import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sweep", "0002_row_statistics"),
    ]

    operations = [
        migrations.AlterField(
            model_name="row",
            name="hold",
            field=models.CharField(
                blank=True,
                choices=[
                    ("reviewed", "Its review is complete, so it can be reinstated"),
                    ("awaiting", "Its findings await approval"),
                    ("findings", "Findings were submitted, returned or withdrawn lately"),
                    ("unwarned", "No warning was delivered in time"),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="waived",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[
                        ("reviewed", "Its review is complete, so it can be reinstated"),
                        ("awaiting", "Its findings await approval"),
                        ("findings", "Findings were submitted, returned or withdrawn lately"),
                        ("unwarned", "No warning was delivered in time"),
                    ]
                ),
                default=list,
                size=None,
            ),
        ),
    ]
