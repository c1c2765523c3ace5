from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from workbench.authority.models import Person


class ActorKind(models.TextChoices):
    PERSON = "person", _("A person")
    SYSTEM = "system", _("The workbench")
    HOST = "host", _("Command line")
    SERVICE = "service", _("An API client")


class Via(models.TextChoices):
    PAGE = "page", _("page")
    COMMAND_LINE = "command_line", _("command line")
    API = "api", _("API")
    SCHEDULE = "schedule", _("schedule")


@dataclass(frozen=True)
class Actor:
    """Who acts, and how their request came in."""

    kind: ActorKind
    via: Via
    person: "Person | None" = None
    session: str = ""
    client: str = ""  # A service client's name. It never acts for a person.

    @classmethod
    def of(cls, person: "Person", *, session: str = "") -> "Actor":
        return cls(ActorKind.PERSON, Via.PAGE, person, session)


SYSTEM = Actor(ActorKind.SYSTEM, Via.SCHEDULE)
HOST = Actor(ActorKind.HOST, Via.COMMAND_LINE)
