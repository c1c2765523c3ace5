from typing import NamedTuple, cast

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Upper
from django.urls import reverse

from cutover.restore import lost_changes
from cutover.restore.lost_changes import OF_PEOPLE, REMEDIES, STAFF_READERS, LostChange
from cutover.restore.models import ConfirmationKind, Restore, WithdrawalKind
from deliveries.clients.models import Client
from deliveries.recipients.models import Recipient
from reviews.payments.blockers import ADMITTED, ON_ITS_WAY
from reviews.payments.codes import PaymentState
from reviews.payments.models import Disbursement, Payment
from reviews.payments.queries import Sums, sum_of
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.forms import FormAction
from workbench.authority.models import Case, Subject
from workbench.authority.rules import grants_for
from workbench.journal.queries import history
from workbench.lazy import StrOrPromise
from workbench.people.queries import sees_staff

STILL_DUE = Q(state=PaymentState.DUE) & ~ADMITTED


class LostChangeRow(NamedTuple):
    change: LostChange
    url: str
    action_label: StrOrPromise
    action_url: str  # Blank unless they have a role that takes the action.
    must_wait: bool  # The pause does not allow the action.


class LostChangeList(NamedTuple):
    rows: list[LostChangeRow]
    has_hidden: bool  # Only those who confirm access learn this, and not how many or where.


def needs_confirmation(kind: ConfirmationKind) -> bool:
    """Return whether there is anything of this kind to confirm.

    Payments always are, since agreements may have been imported and paid after an empty backup.
    """
    return kind != ConfirmationKind.SERVED or Client.objects.exists()


def lost_changes_for(restore: Restore, access: AccessContext) -> LostChangeList:
    """Return the lost changes that this person may see, each with a link to make it again."""
    listed = lost_changes.of_restore(restore)
    visible = lost_changes.visible(listed, access)
    shown = {(change.kind, change.record.key) for change in visible}
    has_hidden = access.covers(None, *STAFF_READERS) and any(
        change.gives_access and (change.kind, change.record.key) not in shown for change in listed
    )
    return LostChangeList([_row(change, access) for change in visible], has_hidden)


def _row(change: LostChange, access: AccessContext) -> LostChangeRow:
    action = cast(FormAction[None], ACTIONS[REMEDIES[change.kind]])
    may_open = change.kind not in OF_PEOPLE or sees_staff(access)
    subject: Subject | None = change.record
    if change.kind == WithdrawalKind.MERGE:  # A merge is made from the record that is kept.
        kept = Recipient.visible_to(access).filter(pk=change.withdrawal.facts["merged_into"])
        subject = kept.first()
    may_act = may_open and grants_for(access, action.code) and subject != access.person
    return LostChangeRow(
        change,
        change.record.get_absolute_url() if may_open else "",
        action.label,
        reverse("do", args=[action.code, subject.pk]) if subject and may_act else "",
        access.gate.paused and not action.allowed_during_pause,
    )


class PaymentTotals(NamedTuple):
    recorded: Sums
    unmatched: Sums
    on_its_way: Sums
    due: Sums


def of_past_months(access: AccessContext) -> QuerySet[Payment]:
    return Payment.visible_to(access).filter(month__lt=access.today.replace(day=1))


def hidden_references(access: AccessContext) -> QuerySet[Case, str]:
    """Return the references of restricted cases that they may not see, in capitals.

    These readers cover the whole agency, so only a restriction can hide a case from them.
    """
    restricted = Case.objects.filter(restricted=True)
    hidden = restricted.exclude(pk__in=restricted.filter(access.sees_case()))
    return hidden.values_list(Upper("reference"), flat=True)


def disbursements(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """Return what was recorded as paid since the backup.

    A hidden case's are left out, except for whoever listed it, to whom the gap would reveal it.
    """
    own_entries = history(*restore.key).filter(actor=access.person)
    stored = (entry.facts.get("after", {}).get("stored", {}) for entry in own_entries)
    listed = [name for each in stored for name in each.get("unseen", ())]
    recorded = Disbursement.objects.filter(origin=restore.origin).alias(name=Upper("reference"))
    return recorded.filter(~Q(name__in=hidden_references(access)) | Q(name__in=listed))


def unmatched(restore: Restore, access: AccessContext) -> QuerySet[Disbursement]:
    """Return the disbursements that match no case they can see. A hidden case looks absent."""
    seen = Case.objects.filter(access.sees_case()).alias(name=Upper("reference"))
    matching = seen.filter(name=Upper(OuterRef("reference")))
    return disbursements(restore, access).filter(~Exists(matching))


def figures(restore: Restore, access: AccessContext) -> PaymentTotals:
    payments = of_past_months(access)
    return PaymentTotals(
        recorded=sum_of(disbursements(restore, access)),
        unmatched=sum_of(unmatched(restore, access)),
        on_its_way=sum_of(payments.filter(ON_ITS_WAY)),
        due=sum_of(payments.filter(STILL_DUE)),
    )
