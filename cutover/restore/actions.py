from collections.abc import Sequence
from typing import Any, ClassVar, cast

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import ReleaseState
from cutover.restore import forms, partner_holds, queries, store
from cutover.restore.models import ConfirmationKind, Restore
from deliveries.ledger import restoring
from deliveries.ledger.models import RESTORE_ACTION
from reviews.payments import blockers, disbursements
from reviews.payments.codes import PaymentState
from reviews.payments.models import Payment
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, BulkAction, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise
from workbench.ui import formats


class BeginRestore(Action[Any]):
    code = RESTORE_ACTION
    done = _("Workbench restored")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = notifies = True


class RestoreAction(FormAction[Restore]):
    """These have fixed roles, because the policy cannot be changed in the pause that they end."""

    subject = Restore
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True
    template = "restore/action.html"
    roles: ClassVar[tuple[Role, ...]] = (Role.FINANCE,)
    refusal: ClassVar[StrOrPromise] = _("This needs the finance role at the state office.")

    def check(self, access: AccessContext, restore: Restore, grant: Grant | None) -> None:
        if not access.covers(None, *self.roles):
            raise NotPermitted(self.refusal)


class Confirm(RestoreAction):
    kind: ClassVar[ConfirmationKind]
    form: ClassVar[type[ActionForm]] = forms.ConfirmationForm

    def check(self, access: AccessContext, restore: Restore, grant: Grant | None) -> None:
        super().check(access, restore, grant)
        if restore.confirmations.filter(matter=self.kind).exists():
            raise Conflict(_("This has been confirmed already."))
        if restore.release.state != ReleaseState.UNDER_WAY:
            raise Conflict(_("This restore's pause has ended."))
        if not queries.needs_confirmation(self.kind):
            raise Conflict(_("The backup has no API client."))

    def run(self, proof: Proof, restore: Restore, answers: dict[str, Any]) -> Outcome:
        evidence, leaves_some = answers["evidence"], answers.get("leave", False)
        store.confirm(restore, self.kind, evidence=evidence, leaves_some=leaves_some, proof=proof)
        return Outcome(f"{restore}: {self.done}.", restore.get_absolute_url())


class UploadList(RestoreAction):
    """This records a list from the bank or a partner, even one that comes after the resume."""

    def record(self, parsed: forms.ParsedList, restore: Restore, proof: Proof) -> int:
        """Record the rows and return how many were new. The proof is for the whole agency."""
        raise NotImplementedError

    def unseen(self, parsed: forms.ParsedList, access: AccessContext) -> list[str]:
        """Return its references to cases that the uploader may not see. No page shows them."""
        return []

    def run(self, proof: Proof, restore: Restore, answers: dict[str, Any]) -> Outcome:
        parsed: forms.ParsedList = answers["file"]
        rows, new = len(parsed.rows), self.record(parsed, restore, proof.transaction.prove())
        unseen = self.unseen(parsed, proof.access)
        store.record_list(
            restore, digest=parsed.digest, rows=rows, new=new, unseen=unseen, proof=proof
        )
        policy = proof.access.policy
        counts = {"rows": formats.number(rows, policy), "news": formats.number(new, policy)}
        message = gettext("Rows in the list: %(rows)s. New to the workbench: %(news)s.") % counts
        if names := ", ".join(parsed.unread_sheets):
            unread = gettext("Sheets with data that were not read: %(names)s.") % {"names": names}
            message = f"{message} {unread}"
        return Outcome(message, restore.get_absolute_url())


class ConfirmAccess(Confirm):
    kind = ConfirmationKind.ACCESS
    code = store.CONFIRM_ACTIONS[kind]
    label = _("Confirm access")
    done = kind.label
    explanation = _(
        "Confirm that you have made these changes again: disabled accounts, removed roles, revoked "
        "clients and keys, withdrawn consent, safety holds and restrictions. All staff can then "
        "sign in, and partners' systems can connect."
    )
    form = forms.AccessForm
    template = "restore/confirm_access.html"
    exclusive = True
    roles = (Role.ADMINISTRATOR, Role.RELEASE)
    refusal = _("This needs the administrator or release role at the state office.")

    def context(self, access: AccessContext, restore: Restore) -> dict[str, Any]:
        return {"lost": queries.lost_changes_for(restore, access)}


class CatchUp(RestoreAction):
    code = restoring.CAUGHT_UP
    label = _("Confirm that lost work is entered")
    done = _("Lost work entered again")
    explanation = _(
        "Confirm that every office has entered again the decisions, agreements and messages that "
        "the restore lost. New notices then go out without waiting for a supervisor, unless one "
        "like them is known to have gone. Those that are waiting now still need a choice."
    )
    allowed_during_pause = False
    roles = (Role.SUPERVISOR,)
    refusal = _("This needs the supervisor role at the state office.")

    def check(self, access: AccessContext, restore: Restore, grant: Grant | None) -> None:
        super().check(access, restore, grant)
        if not restore.is_latest():
            raise Conflict(_("There has been another restore since this one."))
        if not restoring.general_possible_repeats(access.today).exists():
            raise Conflict(_("New notices already go out without waiting."))

    def run(self, proof: Proof, restore: Restore, answers: dict[str, Any]) -> Outcome:
        restoring.end_general_possible_repeats(proof=proof)
        proof.record(restore)
        return Outcome(f"{restore}: {self.done}.", restore.get_absolute_url())


class ListServed(UploadList):
    code = partner_holds.LIST_SERVED
    label = _("Upload a partner's list")
    done = _("Partner's reservations recorded")
    explanation = _(
        "The file must list every reservation that the partner made, confirmed, canceled or "
        "settled since then. Its columns are id, client, reference, payee, amount, currency, "
        "state, bind_intent and noncommit_intent. This cannot be undone."
    )
    form = partner_holds.ServedForm
    exclusive = True

    def record(self, parsed: forms.ParsedList, restore: Restore, proof: Proof) -> int:
        try:
            return partner_holds.reconcile(list(parsed.rows.values()), proof=proof)
        except partner_holds.Contradiction as error:
            raise parsed.refusal(error.reported, error) from error


class ConfirmServed(Confirm):
    kind = ConfirmationKind.SERVED
    code = store.CONFIRM_ACTIONS[kind]
    label = _("Confirm the partner reservations")
    done = kind.label
    explanation = _(
        "Confirm that every partner has listed its reservations since then, or says that it made "
        "none. If a confirmed reservation is left out, it could be paid twice."
    )


class CountAsPaid(Action[None]):
    """This is the effect of the actions below, which each prove their own authority first."""

    code = disbursements.COUNT
    done = _("Payments counted as paid")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class ListPaid(UploadList):
    code = "restore.list_paid"
    label = _("Upload a list of what was paid")
    done = _("Payments since the backup recorded")
    explanation = _(
        "Upload each batch file that went to the bank since then, the payer's list of "
        "reservations, or any table with the columns reference, month and amount. Its payments "
        "will count as paid. This cannot be undone."
    )
    form = forms.PaidListForm

    def record(self, parsed: forms.ParsedList, restore: Restore, proof: Proof) -> int:
        for disbursement in parsed.rows.values():
            disbursement.origin = restore.origin
        try:
            return disbursements.record(
                list(parsed.rows.values()), proof=proof.transaction.prove(code=disbursements.COUNT)
            )
        except disbursements.Contradiction as error:
            raise parsed.refusal(error.disbursement, error) from error

    def unseen(self, parsed: forms.ParsedList, access: AccessContext) -> list[str]:
        named = {disbursement.reference.upper() for disbursement in parsed.rows.values()}
        return [name for name in queries.hidden_references(access) if name in named]


class Paid(FormAction[Payment]):
    code = "restore.paid"
    label = _("Record as already paid")
    done = _("Recorded as already paid")
    explanation = _("It will count as paid. This cannot be undone.")
    subject = Payment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    form = forms.EvidenceForm
    template = "payments/act_on_payment.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        if not (access.gate.paused and Restore.under_way()):
            raise Conflict(_("This is only for the pause after a restore."))
        if payment.state not in (PaymentState.DUE, PaymentState.RELEASED):
            raise Conflict(_("This payment is: %s.") % payment.get_state_display().lower())
        blockers.check_month_ended(payment.month, access)

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        restore = _record_paid([proof], answers["evidence"])
        message = gettext("The payment %s is recorded as paid.") % payment
        return Outcome(message, reverse("restore_payments", args=[restore.pk]))


class PaidMany(BulkAction):
    code = "restore.paid_many"
    each = Paid.code
    label = Paid.label
    done = _("Recorded as already paid")
    explanation = _("They will count as paid. This cannot be undone.")
    form = forms.EvidenceForm
    allowed_during_pause = True

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        if proofs:
            _record_paid(proofs, answers["evidence"])


class ConfirmPayments(Confirm):
    kind = ConfirmationKind.PAYMENTS
    code = store.CONFIRM_ACTIONS[kind]
    label = _("Confirm the payments")
    done = kind.label
    explanation = _(
        "Confirm that everything that went to the bank or the payer since then is recorded, from "
        "every office. Whatever is still due can be released once the workbench resumes."
    )
    template = "restore/confirm_payments.html"

    def context(self, access: AccessContext, restore: Restore) -> dict[str, Any]:
        sees = access.covers(None, *self.roles)
        return {"figures": sees and queries.figures(restore, access)}


def _record_paid(proofs: Sequence[Proof], evidence: str) -> Restore:
    restore, paid = cast(Restore, Restore.under_way()), []
    for proof in proofs:
        payment = cast(Payment, proof.subject)
        paid.append(disbursements.for_payment(payment, origin=restore.origin))
        proof.record(payment, reason=evidence)
    try:
        disbursements.record(paid, proof=proofs[0].transaction.prove(code=disbursements.COUNT))
    except disbursements.Contradiction as error:
        raise Conflict(f"{error.disbursement}: {error}") from error
    return restore
