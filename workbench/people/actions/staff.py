from typing import Any, ClassVar

from allauth.core import ratelimit
from django.contrib.auth.hashers import check_password, make_password
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.models import Office, Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted, TooManyGuesses
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.authority.tokens import digest
from workbench.people import caseload, forms, invitations, rules, store
from workbench.people.queries import describe, describe_grant, grants_of, state_holders
from workbench.ui.requests import Request


class AddPerson(FormAction[None]):
    code = "person.add"
    label = _("Add a person")
    done = _("Account added")
    explanation = _("Next you can give them more roles, and a link to set their password.")
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = forms.AddPersonForm
    exclusive = True

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        person = Person(username=answers["username"], name=answers["name"], email=answers["email"])
        store.add_people([person], proof=proof)
        first = store.NewGrant(person, answers["role"], answers["office"])
        store.grant([first], proof=proof.transaction.prove(person, code=GiveRole.code))
        return Outcome(gettext("%s has an account.") % person, person.get_absolute_url())


class AccountChange(FormAction[Person]):
    """A change to someone else's account. Nobody can make one to their own."""

    subject = Person
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    exclusive = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        rules.require_another(access, person)


class EditPerson(AccountChange):
    code = "person.edit"
    label = _("Edit name or email")
    done = _("Name or email changed")
    explanation = _("Their Home page will show the change. Earlier history keeps the old name.")
    form = forms.EditForm

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.edit(person, **answers, proof=proof)
        return Outcome(gettext("%s's details are changed.") % person, person.get_absolute_url())


class GiveRole(AccountChange):
    code = "grant.add"
    label = _("Give a role")
    done = _("Role given")
    explanation = _("A role starts at once, and covers its office and every office below it.")
    form: ClassVar[type[ActionForm]] = forms.GrantForm

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        rules.require_enabled(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        role, office = answers["role"], answers["office"]
        store.grant([store.NewGrant(person, role, office)], proof=proof, reason=answers["reason"])
        words = {"name": person, "grant": describe(role, office)}
        return Outcome(gettext("%(name)s is now %(grant)s.") % words, person.get_absolute_url())


class GiveReleaseRole(GiveRole):
    """The only grant allowed during a pause, so that a pause cannot lock the agency out."""

    code = "grant.release"
    label = _("Give the release role")
    explanation = _("They will hold it at the state office, and can help to end a pause.")
    form = forms.ReasonForm
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if state_holders(Role.RELEASE).contains(person):
            raise Conflict(_("They already hold the release role."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        state = Office.objects.get(level=Level.STATE)
        return super().run(proof, person, {**answers, "role": Role.RELEASE, "office": state})


class AccessRemoval(AccountChange):
    """A change that takes access away, and so is allowed during a pause.

    If two administrators try to remove each other, they take turns and the second is refused.
    """

    template = "people/withdrawal.html"
    allowed_during_pause = is_dangerous = True

    def context(self, access: AccessContext, person: Person) -> dict[str, Any]:
        return {"caseload": caseload.by_office(access, Q(owner=person))}


class RevokeGrant(AccessRemoval):
    code = "grant.revoke"
    label = _("Take away a role")
    done = _("Role taken away")
    explanation = _("They lose it at once, even on a form that they already have open.")
    form = forms.RevokeForm

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if not grants_of(person).exists():
            raise Conflict(_("They hold no role."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        held = grants_of(person).get(pk=answers["grant"])
        if held.permission.codename == Role.ADMINISTRATOR:
            rules.require_administrator_besides(person)
        words = {"name": person, "grant": describe_grant(held)}
        store.revoke(held, proof=proof, reason=answers["reason"])
        message = gettext("%(name)s is no longer %(grant)s.") % words
        return Outcome(message, person.get_absolute_url())


class DisablePerson(AccessRemoval):
    code = "person.disable"
    label = _("Disable account")
    done = _("Account disabled")
    explanation = _(
        "They are signed out at once, and their cases go to the supervisors' Unassigned list."
    )
    form = forms.ReasonForm

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if not person.is_active:
            raise Conflict(_("This account is already disabled."))
        rules.require_administrator_besides(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.disable(person, proof=proof, reason=answers["reason"])
        message = gettext("%(name)s's account is disabled.") % {"name": person}
        return Outcome(message, person.get_absolute_url())


class EnablePerson(AccountChange):
    code = "person.enable"
    label = _("Enable account")
    done = _("Account enabled")
    explanation = _(
        "They can sign in with their old password. They get back their roles, and any "
        "cases that were not given to someone else."
    )
    form = forms.ReasonForm

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if person.is_active:
            raise Conflict(_("This account is not disabled."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.enable(person, proof=proof, reason=answers["reason"])
        return Outcome(gettext("%s's account is enabled.") % person, person.get_absolute_url())


class ChangePassword(FormAction[Person]):
    code = "account.password"
    label = _("Change password")
    done = _("Password changed")
    explanation = _("This signs you out everywhere.")
    subject = Person
    form = forms.ChangePasswordForm
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if person != access.person:
            raise NotPermitted(_("You can change only your own password."))
        rules.require_passwords()
        if not person.has_usable_password():
            raise Conflict(_("You have no password. Ask an administrator for a password link."))

    def screen(self, request: Request) -> None:
        """Count the attempt before checking it, so that parallel guesses cannot pass the limit."""
        if not ratelimit.consume(request, action="change_password"):
            raise TooManyGuesses
        if check_password(request.POST.get("current", ""), request.access.person.password):
            ratelimit.clear(request, action="change_password")

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        if not person.check_password(answers["current"]):
            raise Invalid(_("That is not your current password."), field="current")
        store.set_password(person, proof=proof, hashed=make_password(answers["password"]))
        message = gettext("Your password is changed. Sign in again.")
        return Outcome(message, reverse("account_login"))


class Invite(FormAction[Person]):
    code = "account.invite"
    label = _("Make a password link")
    done = _("Password link made")
    explanation = _(
        "You will see the link once. It replaces any earlier one, and works once, within three "
        "days. Their history and their home page will say that you made it."
    )
    subject = Person
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    open_to = (ActorKind.HOST,)
    form = forms.InviteForm
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        rules.require_another(access, person)
        rules.require_enabled(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        token = invitations.derive_token(proof.access.actor, person, proof.access.now)
        store.set_invitation(person, proof=proof, digest=digest(token), reason=answers["reason"])
        message = gettext("The password link for %s is ready.") % person
        return Outcome(message, reverse("invitation_link", args=[person.pk]))


class AcceptInvitation(Action[Person]):
    code = "account.accept"
    done = _("Password set")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class Appoint(Action[None]):
    code = "account.appoint"
    done = _("Role given during a pause")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not access.gate.paused:
            raise Conflict(_("The workbench is not paused, so an administrator can give the role."))


class AllowSignIn(Action[Person]):
    code = "account.allow"
    done = _("Allowed to sign in before the restore's access is confirmed")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True
