from django.db import migrations, models

import workbench.tables.identifiers


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0006_overtaken_notices"),
        ("payments", "0005_receipts_and_lapses"),
        ("reviews", "0003_wider_indexes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(
                    models.Q(
                        workbench.tables.identifiers.IsPlaceholder("payee_id"),
                        workbench.tables.identifiers.IsFormula("payee_id"),
                        _connector="OR",
                    ),
                    models.Q(("payee_id", ""), _negated=True),
                    ("state", "due"),
                ),
                fields=["id"],
                name="payment_unusable_payee",
            ),
        ),
    ]
