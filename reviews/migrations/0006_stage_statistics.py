from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reviews", "0005_ask_whose_death")]

    operations = [
        migrations.RemoveIndex(model_name="review", name="review_submitted"),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("stage", "submitted"), ("state", "open")),
                fields=["due_on", "id"],
                name="review_submitted",
            ),
        ),
        # Completed reviews keep the stage "submitted". Without these statistics, the planner
        # expects most open reviews to have it too.
        migrations.RunSQL(
            [
                "CREATE STATISTICS review_stage_mix (mcv) ON state, stage, kind FROM reviews_review",
                "ANALYZE reviews_review",
            ],
            "DROP STATISTICS review_stage_mix",
        ),
    ]
