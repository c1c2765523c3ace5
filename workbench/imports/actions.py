from typing import Any

from django import forms
from django.core.cache import cache
from django.utils.text import format_lazy
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import authorize
from workbench.authority.scope import Grant
from workbench.forms.fields import FileField, MonthField
from workbench.imports import store, tasks
from workbench.imports.importer import IMPORTERS
from workbench.imports.loading import MAX_PROBLEMS, describe_totals
from workbench.imports.models import Upload, UploadState
from workbench.tables import ENCODINGS, MAX_BYTES


class UploadForm(ActionForm):
    kind = forms.ChoiceField(
        label=_("What the file holds"),
        help_text=_("Import offices first, then staff, then agreements."),
        widget=forms.RadioSelect,
    )
    file = FileField(
        label=_("File"),
        help_text=_("CSV or XLSX, up to 250 MB and 1,000,000 rows."),
        most_bytes=MAX_BYTES,
    )
    payable_from = MonthField(
        label=_("First month that the workbench pays"),
        help_text=_("For agreements. No earlier month is ever paid."),
        required=False,
    )
    date_order = forms.ChoiceField(
        label=_("Order of day and month"),
        required=False,
        choices={
            "": _("Detect it from the file"),
            "mdy": _("Month first, as in 12/31/2026"),
            "dmy": _("Day first, as in 31/12/2026"),
        },
    )
    encoding = forms.ChoiceField(
        label=_("Encoding of a CSV file"),
        help_text=_(
            "Choose one if the file was saved as CSV (Macintosh) or CSV (MS-DOS), "
            "or if accented names look wrong in the preview."
        ),
        required=False,
        choices={
            "": _("UTF-8, or your agency's usual one"),
            # Refusals and the manual call an encoding by its short name.
            **{name: format_lazy("{}, {}", label, name) for name, label in ENCODINGS.items()},
        },
    )

    def configure_fields(self) -> None:
        self.choose("kind", {kind: importer.label for kind, importer in IMPORTERS.items()})

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        importer = IMPORTERS.get(answers.get("kind", ""))
        if importer and importer.needs_payable_from and answers.get("payable_from", True) is None:
            self.add_error("payable_from", _("Name the first month that the workbench pays."))
        return answers


class UploadFile(FormAction[None]):
    code = "import.upload"
    label = _("Upload and preview")
    done = _("File uploaded")
    explanation = _("The file is checked first. Nothing is imported until you confirm.")
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = UploadForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        proof.transaction.prove(code=f"import.{answers['kind']}")
        upload = store.add_upload(answers, proof=proof)
        tasks.process_upload.defer(upload_id=upload.pk, language=get_language())
        message = gettext("%(name)s is uploaded.") % {"name": upload}
        return Outcome(message, upload.get_absolute_url())


class ConfirmForm(ActionForm):
    confirm = forms.BooleanField(
        label=_("I have checked these rows, and they are right"),
        error_messages={"required": _("Confirm the rows, or fix the file and upload it again.")},
    )

    def configure_fields(self) -> None:
        if not (self.subject.summary or {}).get("doubts"):
            del self.fields["confirm"]


class ConfirmImport(FormAction[Upload]):
    code = "import.confirm"
    label = _("Import")
    done = _("Import confirmed")
    subject = Upload
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ConfirmForm
    template = "imports/upload.html"

    def check(self, access: AccessContext, upload: Upload, grant: Grant | None) -> None:
        authorize(access, ACTIONS[f"import.{upload.kind}"], None)
        if upload.state != UploadState.READY:
            raise Conflict(_("This file is not waiting to be imported."))

    def context(self, access: AccessContext, upload: Upload) -> dict[str, Any]:
        totals = upload.summary["totals"] if upload.summary else {}
        return {
            "upload": upload,
            "kind": IMPORTERS[upload.kind].label,
            "totals": describe_totals(totals, access.policy),
            "may_have_more": len(upload.problems) >= MAX_PROBLEMS,
            "progress": cache.get(upload.progress_key) if upload.is_busy else None,
        }

    def run(self, proof: Proof, upload: Upload, answers: dict[str, Any]) -> Outcome:
        store.set_state(upload, UploadState.IMPORTING, proof=proof)
        tasks.process_upload.defer(upload_id=upload.pk, language=get_language())
        message = gettext("The import of %(name)s has started.") % {"name": upload}
        return Outcome(message, upload.get_absolute_url())


class RecordResult(Action[Upload]):
    """Records how processing ended. A pause allows it, since the work was already under way."""

    code = "import.report"
    done = _("File processed")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True
