"""Every action that has a form: opening it, sending it and the next page, for each scope.

Each is taken for real, on whichever record allows it. One action makes another possible, so the
registry is gone through several times, in different orders.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any
from urllib.parse import urlencode

from django.db.models import BooleanField, Max, Min

from benchmarks import agency, bare
from benchmarks.answering import answers
from benchmarks.results import Result, beside, milliseconds, timed, untimed
from benchmarks.scale import scaled
from benchmarks.visitor import Unexpected, Visitor
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.forms import BulkAction, FormAction
from workbench.authority.models import Person, Subject
from workbench.authority.rules import grants_for
from workbench.ui.offers import Offer, offer

SIZE = ("normal", "large")
MOST_GROWTH = 1.5
PASSES, ATTEMPTS = scaled(3, trial=2), 3
# A pause stops most actions and allows a few others, so it comes after the passes.
PAUSE, RESUME = "cutover.pause", "cutover.resume"


@dataclass
class Times:
    opening: list[float] = field(default_factory=list)
    sending: list[float] = field(default_factory=list)
    following: list[float] = field(default_factory=list)
    refusal: str = ""


class Worker:
    """One person, and the records that they try actions on in one pass."""

    def __init__(self, username: str) -> None:
        self.visitor = Visitor(username)
        self.records: dict[type[Subject], list[int]] = {}

    def offers(self, action: FormAction[Any]) -> Iterator[Offer]:
        access = AccessContext.of(Actor.of(self.visitor.person))
        single = action.single if isinstance(action, BulkAction) else action
        if single.minimum_levels and not grants_for(access, single.code):
            return
        for subject in self._subjects(access, single.subject):
            if not (offered := offer(access, single.code, subject)).refusal:
                is_bulk = single is not action and subject
                yield offer(access, action.code).on_rows([subject.pk]) if is_bulk else offered

    def _subjects(self, access: AccessContext, model: type[Subject] | None) -> list[Any]:
        if model is None:
            return [None]
        if model not in self.records:
            self.records[model] = _one_of_each_kind(access, model)
        rows = model.visible_to(access).filter(pk__in=self.records[model]).order_by("-pk")
        return list(rows.select_related(*model.loaded_with) if model.loaded_with else rows)

    def take(self, offered: Offer, attempt: int, times: Times) -> bool:
        url, pages = offered.url, []
        ticked = urlencode([("ids", row.pk) for row, _refusal in offered.rows])
        try:
            opening = milliseconds(lambda: pages.append(self.visitor.get(f"{url}?{ticked}")))
            if 'name="capability"' not in pages[0].text:
                return False
            times.opening.append(opening)
            form = offered.action.form(access=offered.access, subject=offered.subject)
            send = partial(
                self.visitor.post, url, pages[0], **answers(offered.action.code, form, attempt)
            )
            times.sending.append(milliseconds(lambda: pages.append(send())))
            times.following.append(milliseconds(partial(self.visitor.get, pages[1]["Location"])))
        except Unexpected as refusal:
            times.refusal = str(refusal)
        return len(pages) == 2


def _one_of_each_kind(access: AccessContext, model: type[Subject]) -> list[int]:
    """Return the ids of the first and last record in each combination of states."""
    rows = model.visible_to(access).order_by()
    if model is Person:  # Disabling one of the benchmark's own people would end it early.
        rows = rows.exclude(username__in=[n for names in agency.PEOPLE.values() for n in names])
    states = [f.name for f in model._meta.fields if f.choices or isinstance(f, BooleanField)]
    ends = {"first_id": Min("pk"), "last_id": Max("pk")}
    kinds = rows.values(*states).annotate(**ends) if states else [rows.aggregate(**ends)]
    return [kind[end] for kind in kinds for end in ends if kind[end]]


def measure() -> Iterator[Result]:
    actions = {code: each for code, each in ACTIONS.items() if isinstance(each, FormAction)}
    times: dict[tuple[str, str], Times] = defaultdict(Times)
    yardsticks = {scope: bare.timer(scope) for scope in agency.PEOPLE}
    bare_times = defaultdict(list)

    def go_through(codes: list[str]) -> None:
        for scope, usernames in agency.PEOPLE.items():
            workers = [Worker(username) for username in usernames]
            for code in codes:
                _take_once(workers, actions[code], times[code, scope])
                bare_times[scope].append(yardsticks[scope]())

    codes, random = sorted(actions.keys() - {PAUSE}), Random(agency.SEED)
    for _ in range(PASSES):
        go_through(random.sample(codes, len(codes)))
    go_through([PAUSE])
    opened = {code for (code, _scope), each in times.items() if each.opening}
    go_through([*(code for code in codes if code not in {*opened, RESUME}), RESUME])

    for (code, scope), each in sorted(times.items()):
        for page, samples in (("open", each.opening), ("the next page", each.following)):
            if samples:
                name = f"{scope}: {code}, {page}"
                yield beside(name, samples, bare.NAME, bare_times[scope], within=bare.OTHER)
        if each.sending:
            yield timed(f"{scope}: {code}, send", each.sending)
    for code in sorted(actions):
        if not any(times[code, scope].opening for scope in agency.PEOPLE):
            yield untimed(code, "No record that was tried allows it.")
        elif not any(times[code, scope].sending for scope in agency.PEOPLE):
            why = max(times[code, scope].refusal for scope in agency.PEOPLE)
            yield untimed(f"{code}, send", f"With made-up answers, {why}")


def _take_once(workers: list[Worker], action: FormAction[Any], times: Times) -> None:
    chances = ((worker, offered) for worker in workers for offered in worker.offers(action))
    for attempt, (worker, offered) in zip(range(ATTEMPTS), chances, strict=False):
        if worker.take(offered, attempt, times):
            return
