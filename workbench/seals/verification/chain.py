"""Checks that each seal is as it was made and follows the one before, and that none is gone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from workbench.seals import queries
from workbench.seals.models import Seal
from workbench.seals.verification.report import FaultKind, VerificationReport


@dataclass
class Chain:
    newest: Seal  # The newest genuine seal.
    is_whole: bool = True
    # Altered seals say nothing that can be trusted about entries.
    altered: list[int] = field(default_factory=list)


def check(report: VerificationReport, *, start: Seal | None, saved: Sequence[Seal]) -> Chain:
    """Check the seals after `start`, and that the saved ones are still there."""
    chain = Chain(start or Seal.before_the_first())
    number, links_to = chain.newest.number, chain.newest.mac
    for seal in queries.seals(after=start):
        report.seals += 1
        if not seal.is_genuine:
            sentence = _("Seal %d was altered or inserted.") % seal.number
            report.find(FaultKind.SEAL_ALTERED, "seal", seal.number, sentence)
            chain.altered.append(seal.number)
            if seal.number == number + 1:
                number, links_to = seal.number, ""
            continue
        if seal.number > number + 1:
            report.find(
                FaultKind.SEAL_REMOVED, "seal", number + 1, _removed(number + 1, seal.number - 1)
            )
        elif links_to and seal.previous != links_to:
            sentence = _("Seal %d does not follow the one before it: one of them was replaced.")
            report.find(FaultKind.SEAL_ALTERED, "seal", seal.number, sentence % seal.number)
            chain.altered.append(seal.number)
        chain.newest, number, links_to = seal, seal.number, seal.mac
    chain.is_whole = report.is_clean
    for seal in saved:
        _check_saved(report, seal)
    return chain


def _check_saved(report: VerificationReport, saved: Seal) -> None:
    if Seal.objects.filter(number=saved.number, mac=saved.mac).exists():
        return
    facts = {"seal": saved.number, "through": saved.through}
    if Seal.objects.filter(number__gte=saved.number).exists():
        sentence = _(
            "The journal no longer holds the saved seal %(seal)d, which reached entry "
            "%(through)d. It was cut short or rewritten, and has been sealed since."
        )
    else:
        sentence = _(
            "The journal was cut short: its seals end before the saved seal %(seal)d, which "
            "reached entry %(through)d."
        )
    report.find(FaultKind.CUT_SHORT, "seal", saved.number, sentence % facts)


def _removed(first: int, last: int) -> str:
    if first == last:
        return _("Seal %d was removed.") % first
    return _("Seals %(first)d to %(last)d were removed.") % {"first": first, "last": last}
