from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.transaction import authority


class Export(Action[None]):
    """Puts an export on record. Anyone may export what they can see."""

    code = "export"
    done = _("Exported")
    open_to = (ActorKind.PERSON, ActorKind.HOST)
    allowed_during_pause = True


def record_export(actor: Actor, *, what: str, selection: str = "") -> None:
    with authority(Export.code, actor=actor) as current:
        current.prove().record(None, after={"exported": what, "selection": selection[:500]})
