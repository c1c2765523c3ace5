from datetime import date
from decimal import Decimal

from django.contrib.auth.views import LogoutView
from django.db.models import QuerySet
from django.urls import path
from viewflow import this
from viewflow.urls import Site
from viewflow.workflow import flow, lock
from viewflow.workflow.flow import views
from viewflow.workflow.models import Task

from benchmarks.peers.flow_queue.models import Review
from benchmarks.visitor import PAGE_ROWS


class ReviewFlow(flow.Flow):
    process_class = Review
    lock_impl = lock.select_for_update_lock

    start = flow.StartHandle().Next(this.approve)
    approve = (
        flow.View(views.UpdateProcessView.as_view(fields=["approved"]))
        .Permission("flow_queue.approve", obj=lambda process: process.coerced.office)
        .Next(this.end)
    )
    end = flow.End()


class Queue(views.FlowQueueListView):
    """The stock "brief" column compiles a template for each row, so plain ones take its place."""

    columns = ("task_id", "reference", "subject", "due_on", "monthly_amount")
    paginate_by = PAGE_ROWS
    filterset_class = None  # The stock filter lists every waiting process in a menu.

    def get_queryset(self) -> QuerySet[Task]:
        return super().get_queryset().select_related("process__review")

    def reference(self, task: Task) -> str:
        return task.process.review.reference

    def subject(self, task: Task) -> str:
        return task.process.review.subject

    def due_on(self, task: Task) -> date:
        return task.process.review.due_on

    def monthly_amount(self, task: Task) -> Decimal:
        return task.process.review.monthly_amount


site = Site(viewsets=[flow.FlowAppViewset(ReviewFlow, queue_view_class=Queue)])
urlpatterns = [path("logout/", LogoutView.as_view(), name="logout"), path("", site.urls)]
