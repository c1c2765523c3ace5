"""The conditions for reopening. The page, a rehearsal and the reopening all read this one list."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext, override

from cutover.releases.models import Release, ReleaseKind
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict
from workbench.lazy import StrOrPromise


class Occasion(NamedTuple):
    release: Release
    access: AccessContext
    is_rollback: bool = False
    # It is the reopening transaction that asks. Otherwise it may be a page, once a second.
    is_final: bool = False


@dataclass(frozen=True)
class Finding:
    """All staff read it, so it gives counts and names no case."""

    is_met: bool | None  # None until it can be judged.
    detail: str
    url: str = ""  # Where it is put right.
    # Names a fault in history, which nobody can put right. A recovery plan can accept exactly it.
    fault: str = ""
    is_excused: bool = False  # It is not met, and the workbench may reopen all the same.

    @property
    def blocks(self) -> bool:
        return self.is_met is False and not self.is_excused


# Returns None where there is nothing to judge, such as the checks of a plan that has none.
Judge = Callable[[Occasion], Finding | None]


class Condition(NamedTuple):
    code: str
    label: StrOrPromise
    judge: Judge
    kinds: Collection[ReleaseKind]
    on_resume: bool
    on_rollback: bool


Judged = tuple[Condition, Finding]

CONDITIONS: dict[str, Condition] = {}


def condition(
    code: str,
    label: StrOrPromise,
    *,
    kinds: Collection[ReleaseKind] = tuple(ReleaseKind),
    on_resume: bool = True,
    on_rollback: bool = True,
) -> Callable[[Judge], Judge]:
    """Register a function that only reads. Its module must be imported by an app's `actions`."""

    def register(judge: Judge) -> Judge:
        CONDITIONS[code] = Condition(code, label, judge, kinds, on_resume, on_rollback)
        return judge

    return register


def judge(occasion: Occasion) -> list[Judged]:
    """A rollback also judges the conditions that cannot stop it, so that its record has them."""
    judged = []
    for each in CONDITIONS.values():
        applies = occasion.release.kind in each.kinds and (each.on_resume or occasion.is_rollback)
        if applies and (finding := each.judge(occasion)):
            if finding.fault in occasion.release.accepted:
                detail = gettext("%s The recovery plan accepts this.") % finding.detail
                finding = replace(finding, is_excused=True, detail=detail)
            elif occasion.is_rollback and not each.on_rollback:
                finding = replace(finding, is_excused=True)
            judged.append((each, finding))
    return judged


def judge_for_the_record(occasion: Occasion) -> list[Judged]:
    """In the installation's language, since it is kept for every reader."""
    with override(settings.LANGUAGE_CODE):
        return [(each._replace(label=str(each.label)), found) for each, found in judge(occasion)]


def require(judged: Sequence[Judged]) -> None:
    if unmet := [finding.detail for _each, finding in judged if finding.blocks]:
        raise Conflict(" ".join(unmet))
