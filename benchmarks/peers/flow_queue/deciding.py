from viewflow.workflow.models import Task

from benchmarks.peers.flow_queue.models import Review
from benchmarks.visitor import Visitor


class Decider:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        self.decided = 0

    def choose(self) -> None:
        """Outside the timing: check that every decision so far was made, and find the next."""
        assert Review.objects.filter(approved=True, status="DONE").count() == self.decided
        task = Task.objects.filter(status="NEW", owner_permission_obj_pk="1").latest("created")
        self.assign_url, self.form_url = task.reverse("assign"), task.reverse("execute")

    def decide(self) -> None:
        """Assign, open and complete the task, skipping the page that asks whether to assign it."""
        self.visitor.submit(self.assign_url)
        self.visitor.get(self.form_url)
        self.visitor.submit(self.form_url, approved="on")
        self.decided += 1
