from django.apps.registry import Apps
from django.db import migrations

from workbench.tables.identifiers import IsUnclean


def queue_months(apps: Apps, schema_editor: object) -> None:
    """Queue each due payment whose payee id has stray characters, so that it is written afresh."""
    due = apps.get_model("payments", "Payment").objects.filter(IsUnclean("payee_id"), state="due")
    queued = apps.get_model("payments", "Queued")
    months = [queued(**each) for each in due.values("agreement_id", "month").distinct()]
    queued.objects.bulk_create(months, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("payments", "0007_names_out_of_payee_ids")]

    operations = [migrations.RunPython(queue_months, migrations.RunPython.noop)]
