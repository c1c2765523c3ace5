from django.db import migrations, models

import workbench.tables.identifiers


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0005_keep_refused_forms"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(workbench.tables.identifiers.IsUnclean("reference")),
                fields=["id"],
                name="case_unclean_reference",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(workbench.tables.identifiers.IsFormula("reference")),
                fields=["id"],
                name="case_formula_reference",
            ),
        ),
    ]
