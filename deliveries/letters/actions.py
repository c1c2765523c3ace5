"""Printing a batch of letters, and saying whether it was posted.

The policy names who may print and settle a letter. A batch takes a proof for each of its own.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop, ngettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName, DeliveryState, Obstacle
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import sendable
from deliveries.letters import queries
from deliveries.letters.models import LetterBatch, Sheet
from deliveries.letters.queries import to_confirm, to_take_out
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.models import Office
from workbench.authority.policy import localize
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import authorize, permitted_cases
from workbench.authority.scope import Grant
from workbench.database import bulk
from workbench.people.forms import ReasonForm

MAX_BATCH_SIZE = 200
STAFF = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
# These are stored as the letter's reply. The journal has who said so, and when.
POSTED = gettext_noop("Confirmed as posted.")
LEFT_OUT = gettext_noop("Left out of the post.")


class BatchForm(ActionForm):
    """Reads and checks the letters once, for both its fields and its page."""

    def configure_fields(self) -> None:
        self.letters = list(to_confirm(self.subject, self.access))
        self.take_out = to_take_out(self.letters, self.access)


class NotPostedForm(BatchForm, ReasonForm):
    pass


class PostedForm(BatchForm):
    left_out = forms.TypedMultipleChoiceField(
        label=_("Select any letter that was not mailed"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    had_gone = forms.BooleanField(
        label=_("The letters to take out were already mailed, unless selected above"),
        required=False,
    )

    def configure_fields(self) -> None:
        super().configure_fields()
        self.choose("left_out", {row.pk: f"{row}, {row.sheet.addressee}" for row in self.letters})
        if not self.take_out:
            del self.fields["had_gone"]

    def clean(self) -> dict[str, Any]:
        """Require an answer for each letter to take out, since neither default is safe.

        One would lose a letter, and the other might repeat it.
        """
        answers = self.cleaned_data
        unanswered = [
            str(row) for row in self.take_out if row.pk not in answers.get("left_out", ())
        ]
        if unanswered and not answers.get("had_gone"):
            sentence = _(
                "Say what happened to %s. Select it, or confirm that it was already mailed."
            )
            self.add_error("left_out", sentence % "; ".join(unanswered))
        return answers


class Print(Action[Delivery]):
    code = "letter.print"
    done = _("Letter printed")
    minimum_levels = STAFF


class Settle(Action[Delivery]):
    code = "letter.settle"
    done = _("Letter confirmed")
    minimum_levels = STAFF
    allowed_during_pause = True


class MakeBatch(FormAction[Office]):
    code = "letters.batch"
    label = _("Print letters")
    done = _("Letter batch made")
    explanation = _(
        "The letters are checked once more and put in a batch, so that nobody else prints them too."
    )
    subject = Office
    open_to = (ActorKind.PERSON,)
    template = "letters/make_batch.html"

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        authorize(access, ACTIONS[Print.code], office)
        if not _printable(access, office).exists():
            raise Conflict(_("This office has no letters waiting to be printed."))

    def context(self, access: AccessContext, office: Office) -> dict[str, Any]:
        return {"letters": len(_oldest(access, office))}

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        ids = _oldest(proof.access, office)
        Delivery.lock(ids)
        # Read again under the locks: a case may have been moved or restricted during the wait.
        rows = _printable(proof.access, office).filter(pk__in=ids)
        proofs = _prove_each(proof, rows.select_related(*Delivery.loaded_with), Print.code)
        if not (batch := make_batch(office, proofs, proof=proof)):
            message = gettext("None of those letters can be sent now. Needs attention says why.")
            return Outcome(message, reverse("letters"))
        return Outcome(gettext("%s is ready to print.") % batch, batch.get_absolute_url())


class BatchAction(FormAction[LetterBatch]):
    """Records what became of letters that were already printed, so a pause allows it."""

    subject = LetterBatch
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True
    template = "letters/settle.html"

    def check(self, access: AccessContext, batch: LetterBatch, grant: Grant | None) -> None:
        # If they may confirm none of the letters, any one of them gives the reason.
        theirs = queries.to_confirm(batch, access).first()
        if not (letter := theirs or queries.unconfirmed(batch, access).first()):
            raise Conflict(_("Every letter in this batch has been confirmed."))
        authorize(access, ACTIONS[Settle.code], letter)


class Posted(BatchAction):
    code = "letters.posted"
    label = _("They were mailed")
    done = _("Letters mailed")
    form = PostedForm

    def run(self, proof: Proof, batch: LetterBatch, answers: dict[str, Any]) -> Outcome:
        letters, left_out = queries.to_confirm(batch, proof.access), set(answers["left_out"])
        posted = [row for row in letters if row.pk not in left_out]
        unposted = [row for row in letters if row.pk in left_out]
        settle_letters(_prove_each(proof, posted, Settle.code), posted=True, note=POSTED)
        settle_letters(_prove_each(proof, unposted, Settle.code), posted=False, note=LEFT_OUT)
        message = ngettext(
            "%(batch)s: %(count)d letter was mailed.",
            "%(batch)s: %(count)d letters were mailed.",
            len(posted),
        )
        return Outcome(message % {"batch": batch, "count": len(posted)}, batch.get_absolute_url())


class NotPosted(BatchAction):
    code = "letters.not_posted"
    label = _("They were not mailed")
    done = _("Letters not mailed")
    explanation = _(
        "Destroy any sheets that were printed. The letters go to Needs attention, where a "
        "supervisor can send them again."
    )
    form = NotPostedForm
    is_dangerous = True

    def run(self, proof: Proof, batch: LetterBatch, answers: dict[str, Any]) -> Outcome:
        proofs = _prove_each(proof, queries.to_confirm(batch, proof.access), Settle.code)
        settle_letters(proofs, posted=False, note=answers["reason"])
        return Outcome(gettext("%s was not mailed.") % batch, batch.get_absolute_url())


def _printable(access: AccessContext, office: Office) -> QuerySet[Delivery]:
    permitted = permitted_cases(access, Print.code, "case__")
    return queries.letters_to_print(access).filter(permitted, case__office=office).order_by("pk")


def _oldest(access: AccessContext, office: Office) -> list[int]:
    return list(_printable(access, office).values_list("pk", flat=True)[:MAX_BATCH_SIZE])


def _prove_each(proof: Proof, rows: Iterable[Delivery], code: str) -> list[Proof]:
    return [proof.transaction.prove(row, code=code) for row in rows]


def make_batch(office: Office, proofs: Sequence[Proof], *, proof: Proof) -> LetterBatch | None:
    """Print the letters as a batch. Return None if every one of them had to be canceled."""
    proof.require("letters.batch", on=office)
    if not (letters := print_letters(proofs)):
        return None
    access = proof.access
    agency, contact = access.policy.agency, office.contact
    name = localize(agency.name, agency.languages[0])
    batch = LetterBatch.objects.create(
        office=office,
        printed_by=access.person,
        printed_at=access.now,
        printed_on=access.today,
        sender="\n".join(filter(None, [name, office.name, contact.address_line, contact.phone])),
    )
    sheets = []
    for row in letters:
        addressee = row.recipient.addressee(row.language) if row.recipient else ""
        sheets.append(Sheet(delivery=row, batch=batch, addressee=addressee))
    bulk.insert(sheets)
    proof.record(batch, after={"letters": len(letters)})
    return batch


def print_letters(proofs: Sequence[Proof]) -> list[Delivery]:
    """Mark letters as being sent, and return them.

    As at a claim, one with an obstacle is canceled, and one held back by rehearsal keeps waiting.
    """
    letters = _letters(proofs)
    asked = sendable(ChannelName.LETTER).filter(pk__in=[row.pk for _proof, row in letters])
    ready = set(asked.values_list("pk", flat=True))
    going = ledger.start_sending([(proof, row) for proof, row in letters if row.pk in ready])
    # A letter that has just been written again takes the place of the old one in this batch.
    outdated = [row.pk for _proof, row in letters if row.obstacle == Obstacle.OUTDATED]
    rewritten = sendable(ChannelName.LETTER).filter(predecessor__in=outdated)
    return going + ledger.start_sending(
        [
            (proofs[0].transaction.prove(row, code="letter.print"), row)
            for row in rewritten.select_related(*Delivery.loaded_with)
        ]
    )


def settle_letters(proofs: Sequence[Proof], *, posted: bool, note: str) -> None:
    """Record whether printed letters were posted. The note is stored as their reply."""
    state = DeliveryState.DELIVERED if posted else DeliveryState.REFUSED
    letters = _letters(proofs)
    for proof, row in letters:
        row.reply = note
        ledger.transition(row, state, proof=proof)
    ledger.save([row for _proof, row in letters])


def _letters(proofs: Sequence[Proof]) -> list[ledger.ProofAndRow]:
    proven = ledger.pair_with_rows(proofs)
    if any(row.channel != ChannelName.LETTER for _proof, row in proven):
        raise ValueError("Only a letter is sent by hand.")
    return proven
