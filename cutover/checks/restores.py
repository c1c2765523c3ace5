"""These conditions apply after a restore."""

from django.db import connection
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from cutover.checks.results import ConditionContext, ConditionResult
from cutover.restore import marker
from cutover.restore.models import Confirmation, ConfirmationKind
from cutover.restore.queries import needs_confirmation

UNCONFIRMED = {
    ConfirmationKind.ACCESS: _("Nobody has confirmed that access is as it should be."),
    ConfirmationKind.PAYMENTS: _(
        "Finance has not reconciled the payments with the bank or the payer."
    ),
    ConfirmationKind.SERVED: _("Finance has not reconciled the served commands with the partners."),
}


def confirmed(kind: ConfirmationKind, context: ConditionContext) -> ConditionResult:
    url = reverse("restore", args=[context.release.pk])
    confirmations = Confirmation.objects.filter(restore=context.release.pk, matter=kind)
    if confirmation := confirmations.select_related("by").first():
        return ConditionResult(True, gettext_noop("Confirmed by %s."), confirmation.by.name, url)
    if not needs_confirmation(kind):
        return ConditionResult(True, gettext("The backup has no service client."), url=url)
    return ConditionResult(False, str(UNCONFIRMED[kind]), url=url)


def finished(context: ConditionContext) -> ConditionResult:
    """Check that no restore is half done. Only a process that was already running can see one."""
    connection.ensure_connection()
    if marker.exists(connection.connection):
        text = gettext("The host has yet to run `workbench restore --finish`.")
        return ConditionResult(False, text)
    return ConditionResult(True, gettext("No restore is waiting to be finished."))
