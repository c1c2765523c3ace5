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
    explanation = _(
        "An organization is a partner whose systems call the API. Its clients share its "
        "reservations."
    )
    form = forms.OrganizationForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        return self.outcome(store.add_organization(**answers, proof=proof))


class Register(AccessChange[Organization]):
    code = "client.register"
    label = _("Register a client")
    done = _("Client registered")
    explanation = _(
        "A partner needs two clients: one that reserves payments, and one that confirms them and "
        "asks for final answers."
    )
    subject = Organization
    form = forms.RegisterForm

    def run(self, proof: Proof, organization: Organization, answers: dict[str, Any]) -> Outcome:
        return self.outcome(store.register(organization, **answers, proof=proof))


class Change(AccessChange[Client]):
    code = "client.change"
    label = _("Change permissions or call limit")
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
    explanation = _(
        "The client's other keys keep working. Revoke the old key once the partner uses the new "
        "one."
    )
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
    explanation = _(
        "Calls signed with this key are refused at once, and the key can never be used again."
    )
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
    explanation = _(
        "All of this client's calls are refused at once, even repeats of earlier ones. Its "
        "reservations and requests stay on record."
    )
    subject: ClassVar[type[Client | Organization]] = Client
    activates = False
    allowed_during_pause = is_dangerous = True


class RestoreClient(SetActive):
    code = "client.restore"
    label = _("Restore access")
    done = _("Client restored")
    explanation = _(
        "The client can call again, with any key that is not revoked. A repeated request gets its "
        "first answer."
    )
    subject: ClassVar[type[Client | Organization]] = Client
    activates = True


class RevokeOrganization(RevokeClient):
    code = "organization.revoke"
    done = _("Organization revoked")
    explanation = _(
        "All of this organization's clients are refused at once. Its reservations and requests "
        "stay on record."
    )
    subject = Organization


class RestoreOrganization(RestoreClient):
    code = "organization.restore"
    done = _("Organization restored")
    explanation = _(
        "The organization's clients can call again, except any that were revoked one by one."
    )
    subject = Organization
