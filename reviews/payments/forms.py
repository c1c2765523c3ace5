from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField


class ReasonForm(ActionForm):
    reason = NoteField(label=_("Reason"))
