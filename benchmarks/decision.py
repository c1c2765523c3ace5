"""One decision, from a row of the queue to committed. Neither side follows the last redirect.

Ours opens the review and approves it, with its journal entries and notice. Viewflow assigns the
task, opens its form and completes it.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks import agency, rivals
from benchmarks.results import Result, beside, in_turns, milliseconds, timed
from benchmarks.scale import scaled
from benchmarks.visitor import Visitor
from deliveries.ledger.models import Delivery
from reviews.agreements.models import Review
from reviews.casework import queries
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.demo.acting import act

SIZE = "normal"
WARM_UP, ROUNDS = scaled((10, 60), trial=(2, 5))


def measure() -> Iterator[Result]:
    waiting, visitor, commits = submitted(WARM_UP + ROUNDS), Visitor("supervisor"), []
    notices = Delivery.objects.count()

    def approve() -> None:
        review = waiting.pop()
        page = visitor.get(review.get_absolute_url())
        send = partial(visitor.post, f"/do/review.approve/{review.pk}/", page, note="")
        commits.append(milliseconds(send))

    def theirs() -> float:
        flow.milliseconds("choose")
        return flow.milliseconds("decide")

    items = agency.open_reviews()
    with (
        rivals.server() as server,
        rivals.running("flow_queue", server.new_database(), open_items=items) as flow,
    ):
        timers = {"theirs": theirs, "ours": partial(milliseconds, approve)}
        in_turns(timers, rounds=WARM_UP)
        times = in_turns(timers, rounds=ROUNDS)
        flow.milliseconds("choose")
    assert Delivery.objects.count() >= notices + WARM_UP + ROUNDS
    viewflow = rivals.named("django-viewflow")
    yield beside("open and approve", times["ours"], viewflow, times["theirs"], faster=2)
    yield timed("the approval alone", commits[WARM_UP:])


def submitted(many: int) -> list[Review]:
    """Submit findings for this many renewals in the largest county, and return the reviews."""
    today = AccessContext.of(HOST).today
    slots = Review.objects.filter(
        queries.OPEN,
        stage="to_do",
        kind="renewal",
        agreement__status="active",
        agreement__caregiver__consent=True,
        agreement__case__office__code="ALDER",
        agreement__case__restricted=False,
        agreement__case__owner__is_active=True,
    )
    chosen = list(slots.order_by("pk")[:many])
    for slot in chosen:
        owner = slot.agreement.case.owner
        act(owner, "review.submit", slot, outcome="continued", completed_on=today)
    return chosen
