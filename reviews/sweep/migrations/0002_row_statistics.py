from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("sweep", "0001_initial")]

    operations = [
        # A whole leg is often held back. Not knowing that, the planner reads every case in search
        # of its first ready row.
        migrations.RunSQL(
            "CREATE STATISTICS row_mix (mcv) ON run_id, leg, is_ready, hold, result FROM sweep_row",
            "DROP STATISTICS row_mix",
        ),
    ]
