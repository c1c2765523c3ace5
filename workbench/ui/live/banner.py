"""The pause banner, drawn once for all of a process's sockets.

It is the one thing that a socket carries besides topics. All staff may read it, and every open
page fetching it at the same moment would take seconds.
"""

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import Error as DatabaseError
from django.template.loader import render_to_string
from django.utils import translation

from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM


@database_sync_to_async
def in_each_language() -> dict[str, str]:
    """Empty while the database cannot be read."""
    try:
        access = AccessContext.of(SYSTEM)
    except DatabaseError:
        return {}
    drawn: dict[str, str] = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            context = {"access": access, "policy": access.policy}
            drawn[language] = render_to_string("components/gate.html", context)
    return drawn
