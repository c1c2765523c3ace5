from workbench.authority.models import Gate, PolicyVersion
from workbench.authority.proofs import Proof
from workbench.authority.tokens import digest
from workbench.policies.upgrades import Upgrade


def propose(text: str, *, proof: Proof) -> PolicyVersion:
    proof.require("policy.propose")
    version = _create_version(text, proof)
    proof.record(version, after={"file_digest": version.digest})
    return version


def withdraw(version: PolicyVersion, *, proof: Proof, reason: str) -> None:
    """Journal the withdrawal. A version never changes, so nothing else marks it."""
    proof.require("policy.withdraw", "policy.revise", on=version)
    proof.record(version, event="policy.withdraw", reason=reason)


def publish(version: PolicyVersion, *, proof: Proof, reason: str) -> None:
    proof.require("policy.publish", on=version)
    Gate.objects.update(policy=version)
    proof.record(version, after={"file_digest": version.digest}, reason=reason)


def upgrade(upgraded: Upgrade, *, proof: Proof) -> None:
    proof.require("install")
    version = _create_version(upgraded.text, proof)
    Gate.objects.update(policy=version)
    facts = {"file_digest": version.digest, "settings_added": ", ".join(upgraded.summary)}
    proof.record(version, event="policy.upgrade", after=facts)


def _create_version(text: str, proof: Proof) -> PolicyVersion:
    parent = proof.access.policy.version
    return PolicyVersion.objects.create(parent_id=parent, text=text, digest=digest(text))
