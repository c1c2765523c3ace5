from django.core.management import call_command

from deliveries.channels.store import add_channels
from workbench.authority import policy
from workbench.authority.actors import HOST
from workbench.authority.models import Gate, Installation, PolicyVersion
from workbench.authority.tokens import digest
from workbench.authority.transaction import authority
from workbench.installation.actions import Install
from workbench.journal.models import key_fingerprint
from workbench.policies import store, upgrades


def migrate() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)


def install(policy_text: str, *, is_demo: bool = False) -> None:
    """Create the installation. A proof needs the gate and policy, so those are written without."""
    policy.parse(policy_text)
    with authority(Install.code, actor=HOST) as current:
        Installation.objects.create(is_demo=is_demo, key_fingerprint=key_fingerprint())
        version = PolicyVersion.objects.create(text=policy_text, digest=digest(policy_text))
        Gate.objects.create(policy=version)
        proof = current.prove()
        proof.record(version, after={"file_digest": version.digest})
        add_channels(proof=proof)


def upgrade() -> list[policy.Keys]:
    """Bring the database and the policy up to this build, and return the policy's new keys."""
    migrate()
    with authority(Install.code, actor=HOST) as current:
        proof = current.prove()
        add_channels(proof=proof)
        in_force = current.access.gate.policy
        if added := upgrades.missing_settings(in_force):
            added += upgrades.former_defaults(in_force.text)
            store.upgrade(upgrades.with_defaults(in_force.text, added), added, proof=proof)
    return added
