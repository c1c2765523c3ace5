from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel, Endpoint
from workbench.authority.proofs import Proof


def add_channels(*, proof: Proof) -> None:
    """Create the channels that are missing, in rehearsal."""
    proof.require("install")
    existing = set(Channel.objects.values_list("name", flat=True))
    for name in ChannelName:
        if name not in existing:
            proof.record(Channel.objects.create(name=name), after={"is_live": False})


def set_mode(channel: Channel, *, is_live: bool, proof: Proof, reason: str) -> None:
    """Take a channel live or back into rehearsal. Installing the demo may do so too."""
    proof.require("channel.go_live" if is_live else "channel.rehearse", "install", on=channel)
    Channel.objects.filter(pk=channel.pk).update(is_live=is_live)
    proof.record(
        channel, before={"is_live": channel.is_live}, after={"is_live": is_live}, reason=reason
    )


def disable_endpoint(name: str, *, proof: Proof, reason: str) -> None:
    proof.require("delivery.finish")
    endpoint, is_new = Endpoint.objects.get_or_create(name=name, defaults={"is_enabled": False})
    if is_new or Endpoint.objects.filter(name=name, is_enabled=True).update(is_enabled=False):
        proof.record(endpoint, event="endpoint.disable", after={"is_enabled": False}, reason=reason)


def enable_endpoint(endpoint: Endpoint, *, proof: Proof, reason: str) -> None:
    proof.require("endpoint.enable", on=endpoint)
    Endpoint.objects.filter(pk=endpoint.pk).update(is_enabled=True)
    proof.record(endpoint, before={"is_enabled": False}, after={"is_enabled": True}, reason=reason)
