from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError

from cutover.restore import withdrawals
from cutover.restore.models import Restore, Taken
from workbench.authority.models import Gate, Person
from workbench.people import allowing
from workbench.runtime import command


class Command(command.Command):
    help = "After a restore, let people sign in before access is confirmed. It gives no role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "usernames", nargs="*", metavar="username", help="with none, it only says who can"
        )

    def handle(self, *, usernames: list[str], **options: Any) -> None:
        if not (allowing.is_limited() and (restore := Restore.under_way())):
            raise CommandError("No restore's access awaits confirmation, so all staff can sign in.")
        allowing.allow(*usernames)
        self.stdout.write("\n".join(describe_access(restore)))


def describe_access(restore: Restore) -> Iterator[str]:
    """Says who can sign in, and what is still to be taken away. It names no case."""
    allowed = Person.objects.filter(pk__in=Gate.objects.get().allowed_people or ())
    names = list(allowed.order_by("username").values_list("username", flat=True))
    yield f"Until access is confirmed, these can sign in: {', '.join(names) or 'nobody'}."
    items = [item for item in withdrawals.items(restore) if not item.is_done]
    if counts := Counter(str(item.kind.label).lower() for item in items):
        listed = "; ".join(f"{label}: {count}" for label, count in counts.items())
        yield f"Taken away since the backup, and still to do again: {listed}."
    elif not restore.replaced_read_to:
        yield "No later database could be read, so what was taken away since is not known."
    for item in items:
        name = item.withdrawal.name
        if item.kind == Taken.ACCOUNT and name in names:
            yield f"Take care: the account {name} was disabled after the backup."
        elif item.kind == Taken.PASSWORD and name in names:
            yield f"The old password of {name} no longer works. Run `workbench invite {name}`."
    for supervisors in sorted({tuple(each) for each in withdrawals.keepers(items).values()}):
        yield f"To restrict a case again, allow one of: {', '.join(supervisors)}."
