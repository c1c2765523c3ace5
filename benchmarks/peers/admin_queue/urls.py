from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path
from guardian.shortcuts import get_objects_for_user

from benchmarks.peers.admin_queue.models import Item, Office
from benchmarks.visitor import PAGE_ROWS


class Queue(admin.ModelAdmin):
    list_display = ["reference", "subject", "kind", "due_on", "monthly_amount", "office"]
    list_select_related = ["office"]
    list_per_page = PAGE_ROWS
    ordering = ["due_on", "id"]
    show_full_result_count = False

    def has_view_permission(self, request: HttpRequest, obj: Item | None = None) -> bool:
        return True  # The queryset decides.


class ByItem(Queue):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        return get_objects_for_user(request.user, "view_item", Item, accept_global_perms=False)


class ByOffice(Queue):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        held = get_objects_for_user(request.user, "view_office", Office, accept_global_perms=False)
        return Item.objects.filter(office__in=list(held.values_list("pk", flat=True)))


def site_of(name: str, queue: type[Queue]) -> admin.AdminSite:
    site = admin.AdminSite(name)
    site.register(Item, queue)
    return site


urlpatterns = [
    path("item/", site_of("item", ByItem).urls),
    path("office/", site_of("office", ByOffice).urls),
]
