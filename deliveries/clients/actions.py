from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.clients import forms, store
from deliveries.clients.models import Client, Organization
from workbench.authority.access import AccessContext
from workbench.authority.actions import S
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm


class AccessChange(FormAction[S]):
    """A change to API access. It is exclusive, so no command outlives the access that it had."""

    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    exclusive = True

    def outcome(self, record: Client | Organization) -> Outcome:
        words = {"done": self.done, "name": record}
        return Outcome(gettext("%(done)s: %(name)s.") % words, record.get_absolute_url())


class AddOrganization(AccessChange[None]):
    code = "organization.add"
    label = _("Add an organization")
    done = _("Organization added")
    explanation = _("A partner whose programs call the API. Its clients share its holds.")
    form = forms.OrganizationForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        return self.outcome(store.add_organization(**answers, proof=proof))


class Register(AccessChange[Organization]):
    code = "client.register"
    label = _("Register a client")
    done = _("Client registered")
    explanation = _("A partner needs two: one that creates holds, and one that binds and settles.")
    subject = Organization
    form = forms.RegisterForm

    def run(self, proof: Proof, organization: Organization, answers: dict[str, Any]) -> Outcome:
        return self.outcome(store.register(organization, **answers, proof=proof))


class Change(AccessChange[Client]):
    code = "client.change"
    label = _("Change scopes or rate")
    done = _("Client changed")
    subject = Client
    form = forms.ChangeForm

    def run(self, proof: Proof, client: Client, answers: dict[str, Any]) -> Outcome:
        store.change(client, **answers, proof=proof)
        return self.outcome(client)


class AddKey(AccessChange[Client]):
    code = "client.add_key"
    label = _("Add a key")
    done = _("Key added")
    explanation = _("Its other keys go on working. Revoke the old one when the client has moved.")
    subject = Client
    form = forms.KeyForm

    def check(self, access: AccessContext, client: Client, grant: Grant | None) -> None:
        if client.keys.filter(revoked_at=None).count() >= forms.MAX_KEYS:
            raise Conflict(_("A client has at most %d keys. Revoke one first.") % forms.MAX_KEYS)

    def run(self, proof: Proof, client: Client, answers: dict[str, Any]) -> Outcome:
        store.add_key(client, answers["public_key"], proof=proof)
        return self.outcome(client)


class RevokeKey(AccessChange[Client]):
    code = "client.revoke_key"
    label = _("Revoke a key")
    done = _("Key revoked")
    explanation = _("Tokens signed with it are refused at once, and it can never be used again.")
    subject = Client
    form = forms.RevokeKeyForm
    allowed_during_pause = is_dangerous = True

    def check(self, access: AccessContext, client: Client, grant: Grant | None) -> None:
        if not client.keys.filter(revoked_at=None).exists():
            raise Conflict(_("All its keys are revoked."))

    def run(self, proof: Proof, client: Client, answers: dict[str, Any]) -> Outcome:
        store.revoke_key(client.keys.get(pk=answers["key"]), reason=answers["reason"], proof=proof)
        return self.outcome(client)


class SetActive(AccessChange[Client | Organization]):
    activates: ClassVar[bool]
    form = ReasonForm

    def check(
        self, access: AccessContext, record: Client | Organization, grant: Grant | None
    ) -> None:
        if record.is_active == self.activates:
            raise Conflict(_("It is not revoked.") if self.activates else _("It is revoked."))

    def run(self, proof: Proof, record: Client | Organization, answers: dict[str, Any]) -> Outcome:
        store.set_active(record, self.activates, reason=answers["reason"], proof=proof)
        return self.outcome(record)


class RevokeClient(SetActive):
    code = "client.revoke"
    label = _("Revoke access")
    done = _("Client revoked")
    explanation = _("All its calls are refused at once, replays too. Its holds and receipts stay.")
    subject: ClassVar[type[Client | Organization]] = Client
    activates = False
    allowed_during_pause = is_dangerous = True


class RestoreClient(SetActive):
    code = "client.restore"
    label = _("Restore access")
    done = _("Client restored")
    explanation = _("Its unrevoked keys work again, and its replays get their first answers.")
    subject: ClassVar[type[Client | Organization]] = Client
    activates = True


class RevokeOrganization(RevokeClient):
    code = "organization.revoke"
    done = _("Organization revoked")
    explanation = _("All its clients are refused at once. Its holds and receipts stay.")
    subject = Organization


class RestoreOrganization(RestoreClient):
    code = "organization.restore"
    done = _("Organization restored")
    explanation = _("Its clients may call again, but for any that were revoked singly.")
    subject = Organization
