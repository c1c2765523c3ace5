from collections import Counter

import django.db.models.functions.text
from django.apps.registry import Apps
from django.db import migrations, models

import workbench.database.search
import workbench.tables.identifiers
from workbench.database.search import rebuild_search


def mark_shared_names(apps: Apps, editor: object) -> None:
    offices = apps.get_model("authority", "Office").objects
    keys = dict(offices.values_list("pk", workbench.database.search.NameKey("name")))
    counts = Counter(keys.values())
    offices.filter(pk__in=[pk for pk, key in keys.items() if counts[key] > 1]).update(
        shares_name=True
    )


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0002_wider_indexes"),
    ]

    operations = [
        rebuild_search("authority", "Person", "Case"),
        migrations.AddField(
            model_name="office",
            name="shares_name",
            field=models.BooleanField(default=False, help_text="With another office."),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                workbench.tables.identifiers.IdentifierKey("reference"), name="case_reference_key"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                workbench.database.search.NameKey("subject"), name="case_subject_key"
            ),
        ),
        migrations.AddField(
            model_name="office",
            name="label",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(
                        shares_name=True,
                        then=django.db.models.functions.text.Concat(
                            "name", models.Value(" ("), "code", models.Value(")")
                        ),
                    ),
                    default="name",
                ),
                output_field=models.CharField(db_collation="und-x-icu"),
            ),
        ),
        migrations.RunPython(mark_shared_names, migrations.RunPython.noop),
    ]
