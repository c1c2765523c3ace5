from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.contacts import store
from deliveries.ledger import recipient_changes
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import lock_with_others
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise

# What to say when a block on the address keeps a flag from taking the value that was asked for.
OVERRULED = {
    "consent": _(
        "Consent for this address was withdrawn, so notices go by letter until you record it again."
    ),
    "safety_hold": _("They stay on hold, because another record with their address has one."),
}

ONLY_SUPERVISORS = _("Only a supervisor decides who a rehearsal is sent to.")


class RecipientAction(FormAction[Recipient]):
    """Changes a recipient's fields, and then cancels or reissues their waiting notices."""

    subject = Recipient
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    notifies = True
    result: ClassVar[StrOrPromise]

    def lock(self, subject_id: int) -> None:
        lock_with_others(Recipient.objects.filter(pk=subject_id))

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(access, recipient, grant):
            raise NotPermitted(_("Other staff look after this recipient."))
        if recipient.merged_into_id:
            raise Conflict(_("This record was merged into another. Change that one instead."))

    def is_theirs(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> bool:
        """Return whether this person may change the recipient.

        A restricted case needs its own grant, since whoever can redirect notices can read them.
        """
        if grant and grant.role == Role.CASEWORKER and recipient.owner != access.person:
            return False
        restricted = set(
            recipient.ties.filter(case__restricted=True).values_list("case", flat=True)
        )
        return not restricted or not restricted.isdisjoint(access.granted_cases)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        """Return the new value of each field to change."""
        raise NotImplementedError

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        url, values = recipient.get_absolute_url(), self.values(proof, recipient, answers)
        if not store.change(recipient, values, proof=proof, reason=answers.get("reason", "")):
            return Outcome(gettext("%s's details were already so.") % recipient, url)
        about_notices = recipient_changes.cancel_and_report(
            recipient, reissue=answers.get("reissue", False), proof=proof
        )
        overruled = [
            str(why)
            for flag, why in OVERRULED.items()
            if flag in values and getattr(recipient, flag) != values[flag]
        ]
        return Outcome(" ".join([str(self.result) % recipient, *overruled, *about_notices]), url)
