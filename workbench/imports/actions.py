from typing import Any

from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import authorize
from workbench.authority.scope import Grant
from workbench.imports import store, tasks
from workbench.imports.forms import ConfirmForm, UploadForm
from workbench.imports.models import Upload, UploadState
from workbench.imports.queries import upload_context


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
        return Outcome(
            gettext("%(name)s is uploaded.") % {"name": upload}, upload.get_absolute_url()
        )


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
        return upload_context(access, upload)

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
