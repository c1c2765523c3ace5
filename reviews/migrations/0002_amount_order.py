from django.db import migrations, models

import reviews.agreements.ordering


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0001_initial"),
        ("deliveries", "0001_initial"),
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="agreement",
            name="agreement_by_amount",
        ),
        migrations.AddIndex(
            model_name="agreement",
            index=models.Index(
                reviews.agreements.ordering.AmountOrder("monthly_amount"),
                name="agreement_amount_order",
            ),
        ),
    ]
