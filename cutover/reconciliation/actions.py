"""How finance tells a restored workbench what was paid after its backup."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, cast

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.reconciliation import queries
from cutover.restore import store
from cutover.restore.actions import Confirm, GiveList
from cutover.restore.conditions import require_confirmation
from cutover.restore.forms import Listed, ListForm
from cutover.restore.models import Matter, Restore
from reviews.payments import disbursement_lists, disbursements, fence
from reviews.payments.codes import PaymentState
from reviews.payments.models import Outlay, Payment
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, BulkAction, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.forms.fields import MoneyField, NoteField
from workbench.tables.identifiers import ByIdentifier, clean_identifier
from workbench.ui import formats

# Even a backup with no agreements needs this, since some may have been imported and paid since.
require_confirmation(
    Matter.PAYMENTS,
    waiting=_("Finance has not reconciled the payments with the bank or the payer."),
)


class PaidListForm(ListForm):
    columns = disbursement_lists.COLUMNS

    total = MoneyField(
        label=_("Total paid"),
        help_text=_("As the bank or the payer gives it. The file must add up to this."),
    )

    def reader(self) -> Callable[[dict[str, Any]], Outlay | None]:
        currency = self.access.policy.agency.currency
        amounts: dict[disbursements.Identity, Decimal] = {}
        unclean = Case.with_unclean_references().order_by("pk").values_list("reference", flat=True)
        stored = ByIdentifier((reference, reference) for reference in unclean)

        def read(row: dict[str, Any]) -> Outlay | None:
            if (outlay := disbursement_lists.parse_row(row, currency=currency)) is None:
                return None
            outlay.reference = stored.get(outlay.reference) or clean_identifier(outlay.reference)
            if (earlier := amounts.get(identity := disbursements.identity(outlay))) is None:
                amounts[identity] = outlay.amount
                return outlay
            if earlier != outlay.amount:
                raise ValueError(gettext("An earlier row gives another amount for this payment."))
            return None

        return read

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "file" in answers and "total" in answers:
            listed, policy = answers["file"].rows.values(), self.access.policy
            if (total := sum((each.amount for each in listed), Decimal(0))) != answers["total"]:
                shown = formats.money(total, policy)
                self.add_error("total", gettext("The file's payments add up to %s.") % shown)
        return answers


class EvidenceForm(ActionForm):
    evidence = NoteField(
        label=_("How you know"),
        help_text=_("Such as the bank's reference, or the number of the batch."),
    )


class Count(Action[None]):
    """The effect of the actions below, which have each proved their own authority first."""

    code = disbursements.COUNT
    done = _("Payments counted as paid")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class ListPaid(GiveList):
    code = "restore.list_paid"
    label = _("Give a list of what was paid")
    done = _("Payments since the backup recorded")
    explanation = _(
        "Give each batch file that went to the bank since then, the payer's list of holds, or "
        "any table with the columns reference, month and amount. Its payments count as "
        "disbursed, which cannot be undone."
    )
    form = PaidListForm

    def record(self, listed: Listed, restore: Restore, proof: Proof) -> int:
        for outlay in listed.rows.values():
            outlay.origin = restore.origin
        try:
            return disbursements.record(
                list(listed.rows.values()), proof=proof.transaction.prove(code=disbursements.COUNT)
            )
        except disbursements.Contradiction as why:
            raise listed.refusal(why.outlay, why) from why

    def unseen(self, listed: Listed, access: AccessContext) -> list[str]:
        named = {outlay.reference.upper() for outlay in listed.rows.values()}
        return [name for name in queries.hidden_references(access) if name in named]


class Paid(FormAction[Payment]):
    code = "restore.paid"
    label = _("Record as already paid")
    done = _("Found to have been paid since the backup")
    explanation = _("It counts as disbursed, which cannot be undone.")
    subject = Payment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    form = EvidenceForm
    template = "payments/act_on_payment.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        if not (access.gate.paused and Restore.under_way()):
            raise Conflict(_("No restore is being reconciled."))
        if payment.state not in (PaymentState.DUE, PaymentState.RELEASED):
            raise Conflict(_("This payment is: %s.") % payment.get_state_display().lower())
        fence.check_ended(payment.month, access)

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        restore = _record_paid([proof], answers["evidence"])
        message = gettext("The payment %s is recorded as paid.") % payment
        return Outcome(message, reverse("restore_payments", args=[restore.pk]))


class PaidMany(BulkAction):
    code = "restore.paid_many"
    each = Paid.code
    label = Paid.label
    done = _("Recorded as already paid")
    explanation = _("They count as disbursed, which cannot be undone.")
    form = EvidenceForm
    allowed_during_pause = True

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        if proofs:
            _record_paid(proofs, answers["evidence"])


class ConfirmPayments(Confirm):
    matter = Matter.PAYMENTS
    code = store.CONFIRMED_BY[matter]
    label = _("Confirm the payments")
    done = matter.label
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
    except disbursements.Contradiction as why:
        raise Conflict(f"{why.outlay}: {why}") from why
    return restore
