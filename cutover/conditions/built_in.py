"""The conditions on the installation itself, which no edit of a record removes."""

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.queries import in_flight


@condition("drained", _("Nothing in flight"))
def drained(occasion: Occasion) -> Finding:
    if flying := in_flight():
        words = ngettext(
            "%d message or command is still in flight.",
            "%d messages or commands are still in flight.",
            flying,
        )
        return Finding(False, words % flying)
    return Finding(True, gettext("Every call has its outcome on record."))
