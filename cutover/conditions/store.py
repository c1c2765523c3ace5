from collections.abc import Sequence

from cutover.conditions.models import Reading
from cutover.conditions.registry import Judged
from cutover.releases.models import Release
from workbench.authority.proofs import Proof


def keep(release: Release, judged: Sequence[Judged], *, proof: Proof) -> None:
    proof.require("cutover.rehearse", "cutover.resume", "cutover.roll_back", on=release)
    Reading.objects.create(
        release=release,
        is_rehearsal=release.is_ahead,
        at=proof.access.now,
        findings=[[each.code, finding.is_met, finding.detail] for each, finding in judged],
    )
