import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0003_wider_indexes"),
        ("payments", "0003_state_first"),
    ]

    operations = [
        migrations.AlterField(
            model_name="payment",
            name="recipient",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="deliveries.recipient",
            ),
        ),
    ]
