from cutover.checkpoint.models import Alert
from cutover.releases.models import Release
from deliveries.transports.transport import Result
from workbench.authority.models import Person
from workbench.authority.proofs import Proof


def claim(release: Release, person: Person, *, proof: Proof) -> Alert:
    proof.require("cutover.alert", on=release)
    proof.record(release, after={"alerted": person.name})
    return Alert.objects.create(release=release, checkpoint_at=release.checkpoint_at, person=person)


def finish(alert: Alert, result: Result, *, proof: Proof) -> None:
    proof.require("cutover.alert", on=alert.release)
    alert.state, alert.reply = result.state, result.reply
    alert.save(update_fields=["state", "reply"])
    facts = {"alerted": alert.person.name, "alert_outcome": alert.state}
    proof.record(alert.release, event="cutover.alerted", after=facts)
