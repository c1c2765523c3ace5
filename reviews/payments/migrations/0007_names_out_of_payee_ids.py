import pgtrigger
from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

from reviews.payments.payer import is_an_id


def move_names(apps: Apps, schema_editor: object) -> None:
    """Move each name that an older system's receipt gave out of the payee id, into the name."""
    payments = apps.get_model("payments", "Payment").objects
    nameless = payments.filter(fence__startswith="older:", payee_name="")
    ids = [pk for pk, payee in nameless.values_list("pk", "payee_id") if not is_an_id(payee)]
    with pgtrigger.ignore("payments.Payment:pinned", "payments.Payment:only_moves"):
        payments.filter(pk__in=ids).update(payee_name=F("payee_id"), payee_id="unknown")


class Migration(migrations.Migration):
    dependencies = [("payments", "0006_bad_identifiers")]

    operations = [migrations.RunPython(move_names, migrations.RunPython.noop)]
