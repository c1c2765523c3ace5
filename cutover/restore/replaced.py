"""What a restore read from the database that it replaced, and how far that can be believed."""

import json
from datetime import datetime
from typing import Any, Self

from django.db.models import Max
from psycopg import Connection
from pydantic import BaseModel

from cutover.releases.models import Release, ReleaseKind
from cutover.restore import unfinished
from deliveries.ledger.restoring import Sent
from workbench.journal.models import Entry


class Replaced(BaseModel):
    origin: str  # The MAC of its first journal entry, which tells one installation from another.
    since: datetime
    last_entry_at: datetime
    last_restore_at: datetime | None
    is_sound: bool
    taken: list[tuple[str, str, dict[str, Any]]]  # The kind, name and facts of each `Withdrawal`.
    sent: list[Sent]

    @classmethod
    def kept_in(cls, database: Connection[Any]) -> Self | None:
        """Returns the one that an unfinished restore has stored, if it read one."""
        text = unfinished.replaced(database)
        return cls.model_validate_json(text) if text else None

    def as_text(self) -> str:
        """Returns JSON in ASCII, so that it loads whatever the connection's encoding is."""
        return json.dumps(self.model_dump(mode="json"))

    def is_later(self, since: datetime) -> bool:
        """Whether it is of the restored installation, and no older than the backup."""
        first = Entry.objects.earliest("pk")
        later = Entry.objects.filter(at__gt=self.last_entry_at, at__lte=since)
        return bytes(first.mac).hex() == self.origin and not later.exists()

    def forgot_nothing(self) -> bool:
        """Whether it knows all that happened after the backup. A restore of its own forgot some."""
        restores = Release.objects.filter(kind=ReleaseKind.RESTORE)
        last_restore_at = restores.aggregate(last=Max("started_at"))["last"]
        return self.is_sound and last_restore_at == self.last_restore_at
