from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext, ngettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import S
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import Office, OfficeGrant, Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.authority.store import require_unclosed
from workbench.people import caseload, store
from workbench.people.forms import AddOfficeForm, ContactForm, MoveForm, ReasonForm, RenameForm
from workbench.people.queries import describe_grant

CHANGES_OWN_ACCESS = _(
    "You hold a role at %s, so this would change your own access. Ask another administrator."
)
WORK_REMAINS = _("A supervisor must first transfer its remaining work.")


def grants_at(office: Office) -> QuerySet[OfficeGrant]:
    return office.grants.select_related("user", "permission").order_by("user__name", "pk")


def _has_role_at(access: AccessContext, office_id: int | None) -> bool:
    """Return whether they hold a role at this office, unless it is the state office."""
    return any(g.office_id == office_id and g.level != Level.STATE for g in access.grants)


class Reorganization(FormAction[S]):
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    exclusive = True

    def outcome(self, office: Office) -> Outcome:
        words = {"done": self.done, "name": office}
        return Outcome(gettext("%(done)s: %(name)s.") % words, office.get_absolute_url())


class AddOffice(Reorganization[None]):
    code = "office.add"
    label = _("Add an office")
    done = _("Office added")
    explanation = _("Anyone with a role at an office above it has that role there too.")
    form = AddOfficeForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        office = Office(**answers)
        store.add_offices([office], proof=proof)
        return self.outcome(office)


class RenameOffice(Reorganization[Office]):
    code = "office.rename"
    label = _("Rename")
    done = _("Office renamed")
    explanation = _(
        "New notices use the new name. History and notices already written keep the old one."
    )
    subject = Office
    form = RenameForm

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        store.rename_office(office, answers["name"], proof=proof, reason=answers["reason"])
        return self.outcome(office)


class SetContact(Reorganization[Office]):
    code = "office.set_contact"
    label = _("Change contact details")
    done = _("Contact details changed")
    explanation = _("New notices give these details. Notices that are waiting keep the old ones.")
    subject = Office
    form = ContactForm

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        store.set_contact(office, answers, proof=proof)
        return self.outcome(office)


class MoveOffice(Reorganization[Office]):
    code = "office.move"
    label = _("Move")
    done = _("Office moved")
    explanation = _(
        "Staff of the old region stop seeing its cases at once, and staff of the new "
        "region start to. Its own staff keep their roles."
    )
    subject = Office
    form = MoveForm
    template = "people/move.html"

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        if office.level != Level.COUNTY:
            raise Conflict(_("Only a county can be moved."))
        if _has_role_at(access, office.parent_id):
            raise NotPermitted(CHANGES_OWN_ACCESS % office.parent)

    def context(self, access: AccessContext, office: Office) -> dict[str, Any]:
        if not access.covers(None, Role.ADMINISTRATOR):
            return {}
        return {"losers": len(store.regional_staff(office.parent))}

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        parent = answers["parent"]
        if _has_role_at(proof.access, parent.pk):
            raise Invalid(CHANGES_OWN_ACCESS % parent, field="parent")
        store.move_office(office, parent, proof=proof, reason=answers["reason"])
        return self.outcome(office)


class CloseOffice(Reorganization[Office]):
    code = "office.close"
    label = pgettext_lazy("office", "Close")
    done = _("Office closed")
    explanation = _(
        "It takes no new cases or staff. Its ended cases and its history stay, for the offices "
        "above it to read."
    )
    subject = Office
    form = ReasonForm
    template = "people/close.html"
    is_dangerous = True

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        require_unclosed(office)
        if office.level == Level.STATE:
            raise Conflict(_("The state office cannot be closed."))
        if _has_role_at(access, office.pk):
            raise NotPermitted(CHANGES_OWN_ACCESS % office)
        if below := office.children.filter(is_closed=False).order_by("name").first():
            raise Conflict(_("Move or close the offices under it first, such as %s.") % below)
        if 0 < (count := caseload.count_at(access, [office.pk])) <= caseload.MAX_COUNTED:
            sentence = ngettext(
                "It has %d open case, which a supervisor must first transfer.",
                "It has %d open cases, which a supervisor must first transfer.",
                count,
            )
            raise Conflict(sentence % count)
        if count:
            raise Conflict(WORK_REMAINS)

    def pinned_records(self, office: Office) -> Iterable[Subject]:
        return (office, *(held.user for held in grants_at(office)))

    def context(self, access: AccessContext, office: Office) -> dict[str, Any]:
        if not access.covers(None, Role.ADMINISTRATOR):
            return {}
        return {"grants": [(held.user, describe_grant(held)) for held in grants_at(office)]}

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        # Pages call `check`, so testing this there would reveal that a restricted case exists.
        if caseload.open_cases(Q(office=office)).exists():
            raise Conflict(WORK_REMAINS)
        for held in grants_at(office):
            to_revoke = proof.transaction.prove(held.user, code="grant.revoke")
            store.revoke(held, proof=to_revoke, reason=answers["reason"])
        store.set_closed(office, True, proof=proof, reason=answers["reason"])
        return self.outcome(office)


class ReopenOffice(Reorganization[Office]):
    code = "office.reopen"
    label = _("Reopen")
    done = _("Office reopened")
    explanation = _("The roles that were taken away when it closed do not come back.")
    subject = Office
    form = ReasonForm

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        if not office.is_closed:
            raise Conflict(_("This office is not closed."))
        if office.parent:
            require_unclosed(office.parent)

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        store.set_closed(office, False, proof=proof, reason=answers["reason"])
        return self.outcome(office)
