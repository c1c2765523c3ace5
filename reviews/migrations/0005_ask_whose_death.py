"""Hold back notices to a caregiver whose agreement ended with a death, until someone says whose.

An imported ending is left alone, since the agency's own file says who is still its caregiver.
"""

from typing import Any

from django.db import migrations


def ask_whose_death(apps: Any, schema_editor: Any) -> None:
    ended = apps.get_model("reviews", "Agreement").objects.filter(
        status_reason="death",
        whose_death="",
        case__deliveries__kind__in=["terminated", "corrected"],
    )
    recipients = apps.get_model("deliveries", "Recipient").objects
    recipients.filter(pk__in=ended.values("caregiver"), death="").update(death="unclear")


class Migration(migrations.Migration):
    dependencies = [("reviews", "0004_say_whose_death")]

    operations = [migrations.RunPython(ask_whose_death, migrations.RunPython.noop)]
