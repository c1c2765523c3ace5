from django.conf import settings
from django.db import migrations, models

import workbench.tables.identifiers
from workbench.database.search import rebuild_search


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0003_find_any_spelling"),
        ("deliveries", "0003_wider_indexes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        rebuild_search("deliveries", "Recipient"),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                workbench.tables.identifiers.IdentifierKey("payee_id"), name="recipient_payee_key"
            ),
        ),
    ]
