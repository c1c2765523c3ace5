from django.contrib.auth.views import LogoutView
from django.urls import path
from viewflow import this
from viewflow.urls import Site
from viewflow.workflow import flow, lock
from viewflow.workflow.flow import views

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
    paginate_by = PAGE_ROWS
    filterset_class = None  # The stock filter lists every waiting process in a menu.


site = Site(viewsets=[flow.FlowAppViewset(ReviewFlow, queue_view_class=Queue)])
urlpatterns = [path("logout/", LogoutView.as_view(), name="logout"), path("", site.urls)]
