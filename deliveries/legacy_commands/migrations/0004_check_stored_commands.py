from django.apps.registry import Apps
from django.db import migrations

from deliveries.legacy_commands.receipts import LegacyReceipt
from deliveries.legacy_commands.references import split
from workbench.tables.identifiers import IdentifierKey, identifier_key

PAID_WORDS = ("paid", "disbursed")


def doubt_unproven_successes(apps: Apps, schema_editor: object) -> None:
    """List the successes that rest on a receipt which does not say that the payment was made."""
    successes = apps.get_model("older", "Classification").objects.filter(finding="success")
    rows = successes.values_list(
        "command", "receipt", "command__receipt_body", "command__receipt_status"
    )
    doubted = set()
    for pk, text, first_text, first_status in rows.iterator():
        first = LegacyReceipt(first_text, first_status)
        is_denied = first_status and first.is_accepted and first.reports_failure
        if is_denied or not LegacyReceipt(text).shows_payment(PAID_WORDS):
            doubted.add(pk)
    apps.get_model("older", "OlderCommand").objects.filter(pk__in=doubted).update(is_in_doubt=True)


def match_missed_agreements(apps: Apps, schema_editor: object) -> None:
    """Block the months of commands whose references, such as A-1001/December, were not matched."""
    commands = apps.get_model("older", "OlderCommand").objects
    blocks = apps.get_model("commands", "Block").objects
    cases = apps.get_model("authority", "Case").objects.alias(key=IdentifierKey("reference"))
    for command in commands.filter(case=None, month__isnull=False).iterator():
        parts = split(command.reference)
        case = cases.filter(key=identifier_key(parts.agreement)).order_by("pk").first()
        if case and parts.agrees_with(command.month):
            commands.filter(pk=command.pk).update(case=case)
            if command.finding != "not_done":
                origin, url = f"older:{command.pk}", f"/commands/older/{command.pk}/"
                blocks.create(case=case, month=command.month, origin=origin, url=url)


class Migration(migrations.Migration):
    dependencies = [("older", "0003_links_and_readings"), ("commands", "0001_initial")]

    operations = [
        migrations.RunPython(doubt_unproven_successes, migrations.RunPython.noop),
        migrations.RunPython(match_missed_agreements, migrations.RunPython.noop),
    ]
