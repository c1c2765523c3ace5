"""Block the addresses of the holds, withdrawals and bounces that are already on record."""

import json
from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import TextField, Value
from django.db.models.functions import Coalesce, Lower

from deliveries.recipients.models import PostalKey

CHANGING_CONSENT = ["recipient.change", "recipient.withdraw_consent", "recipient.give_consent"]


def block_known_addresses(apps: Any, schema_editor: Any) -> None:
    recipients = apps.get_model("deliveries", "Recipient").objects
    blocks = apps.get_model("deliveries", "AddressBlock").objects
    deliveries = apps.get_model("deliveries", "Delivery").objects
    entries = apps.get_model("journal", "Entry").objects.filter(subject_type="recipient")

    keyed = recipients.annotate(
        address_key=Lower("address"),
        postal_key=Coalesce(PostalKey("postal_address"), Value("", TextField())),
    )
    for held in keyed.filter(safety_hold=True):
        for key in {held.address_key, held.postal_key}:
            blocks.create(cause="hold", key=key, recipient=held)
    for address, pk in _withdrawals(entries, recipients):
        blocks.create(cause="withdrawal", key=address, recipient_id=pk)
    bounced = deliveries.filter(
        verdict__never_went=True,
        state__in=["delivered", "audited"],
        channel__in=["email", "telegram"],
    )
    for pk, recipient, address in bounced.values_list("pk", "recipient", Lower("address")):
        blocks.create(cause="bounce", key=address, recipient_id=recipient, delivery_id=pk)

    def blocked(cause: str) -> Any:
        return blocks.filter(cause=cause).exclude(key="").values("key")

    keyed.filter(address_key__in=blocked("hold"), safety_hold=False).update(safety_hold=True)
    keyed.filter(postal_key__in=blocked("hold"), safety_hold=False).update(safety_hold=True)
    keyed.filter(address_key__in=blocked("withdrawal"), consent=True).update(consent=False)
    keyed.filter(address_key__in=blocked("bounce")).update(bounced=True)

    # Only a supervisor may now say that a rehearsal can be sent to someone.
    for pk in recipients.filter(is_test=True).values_list("pk", flat=True):
        marked = entries.filter(subject_id=pk, action="recipient.mark_test").order_by("pk").last()
        if marked and json.loads(marked.detail).get("role") == "caseworker":
            recipients.filter(pk=pk).update(is_test=False)


def _withdrawals(entries: Any, recipients: Any) -> Iterator[tuple[str, int]]:
    """Yield each address whose newest word on consent is a withdrawal, with the record's id."""
    changes = entries.filter(action__in=CHANGING_CONSENT).order_by("-at", "-pk")
    changed = recipients.filter(pk__in=changes.values("subject_id"))
    addresses, settled = dict(changed.values_list("pk", "address")), {""}
    for pk, detail in changes.values_list("subject_id", "detail").iterator():
        before = json.loads(detail).get("before", {})
        later, addresses[pk] = addresses[pk], before.get("address", addresses[pk])
        if "consent" not in before:
            continue
        address = (addresses[pk] if before["consent"] else later).lower()
        if before["consent"] and address not in settled:
            yield address, pk
        settled.add(address)


class Migration(migrations.Migration):
    dependencies = [("deliveries", "0007_follow_the_address"), ("journal", "0001_initial")]

    operations = [migrations.RunPython(block_known_addresses, migrations.RunPython.noop)]
