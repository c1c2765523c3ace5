from django.db import migrations, models

import workbench.tables.identifiers
from workbench.database.search import rebuild_search


class Migration(migrations.Migration):
    dependencies = [
        ("holds", "0002_list_indexes"),
    ]

    operations = [
        rebuild_search("holds", "Client", "Hold", "Receipt"),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(
                models.F("organization"),
                workbench.tables.identifiers.CleanIdentifier("reference"),
                condition=models.Q(("state__in", ["live", "bound"])),
                name="hold_by_clean_reference",
            ),
        ),
    ]
