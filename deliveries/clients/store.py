from deliveries.clients.models import Client, Organization, PublicKey
from deliveries.protocol import tokens
from workbench.authority.proofs import Proof


def add_organization(*, code: str, name: str, proof: Proof) -> Organization:
    proof.require("organization.add")
    organization = Organization.objects.create(code=code, name=name)
    proof.record(organization, after={"code": code})
    return organization


def register(
    organization: Organization, *, public_key: tokens.PublicKey, proof: Proof, **fields: object
) -> Client:
    proof.require("client.register", on=organization)
    client = Client.objects.create(organization=organization, **fields)
    key = _add_key(client, public_key, proof)
    proof.record(client, after={**_access_facts(client), "public_key": str(key)})
    return client


def change(client: Client, *, scopes: list[str], calls_a_minute: int, proof: Proof) -> None:
    proof.require("client.change", on=client)
    before = _access_facts(client)
    client.scopes, client.calls_a_minute = scopes, calls_a_minute
    client.save(update_fields=["scopes", "calls_a_minute"])
    proof.record(client, before=before, after=_access_facts(client))


def add_key(client: Client, key: tokens.PublicKey, *, proof: Proof) -> None:
    proof.require("client.add_key", on=client)
    client.save(update_fields=["revision"])
    proof.record(client, after={"public_key": str(_add_key(client, key, proof))})


def revoke_key(key: PublicKey, *, reason: str, proof: Proof) -> None:
    proof.require("client.revoke_key", on=key.client)
    key.revoked_at = proof.access.now
    key.save(update_fields=["revoked_at"])
    key.client.save(update_fields=["revision"])
    proof.record(key.client, after={"public_key": str(key)}, reason=reason)


def set_active(record: Client | Organization, active: bool, *, reason: str, proof: Proof) -> None:
    proof.require(f"{record.key[0]}.{'restore' if active else 'revoke'}", on=record)
    record.is_active = active
    record.save(update_fields=["is_active"])
    proof.record(record, reason=reason)


def _add_key(client: Client, key: tokens.PublicKey, proof: Proof) -> PublicKey:
    return PublicKey.objects.create(
        client=client,
        pem=tokens.public_text(key),
        algorithm=tokens.algorithm(key),
        thumbprint=tokens.thumbprint(key),
        added_at=proof.access.now,
    )


def _access_facts(client: Client) -> dict[str, object]:
    return {"scopes": ", ".join(client.scopes), "calls_a_minute": client.calls_a_minute}
