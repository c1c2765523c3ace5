from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_amount_order"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        # Or a rare kind in some state is taken for a common one, and sought row by row.
        migrations.RunSQL(
            "CREATE STATISTICS review_mix (mcv) ON state, kind FROM reviews_review",
            "DROP STATISTICS review_mix",
        ),
        migrations.RemoveIndex(
            model_name="review",
            name="review_due",
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "open")),
                fields=["due_on", "id"],
                include=("agreement",),
                name="review_due",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("kind", "paper")),
                fields=["state", "due_on", "id"],
                name="review_paper",
            ),
        ),
    ]
