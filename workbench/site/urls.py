from django.conf import settings
from django.urls import include, path

from workbench.authority.views import bulk_report, do
from workbench.imports import views as imports
from workbench.site import home, shell
from workbench.site.demo import mailbox

urlpatterns = [
    path("", home.home, name="home"),
    path("trend/", home.trend, name="trend"),
    path("", include("reviews.urls")),
    path("do/<str:code>/<int:subject_id>/", do, name="do"),
    path("done/<int:pk>/", bulk_report, name="bulk_report"),
    path("", include("deliveries.urls")),
    path("", include("deliveries.holds.urls")),
    path("", include("deliveries.commands.urls")),
    path("", include("deliveries.older.urls")),
    path("", include("cutover.urls")),
    path("", include("cutover.inventory.urls")),
    path("", include("workbench.site.backups.urls")),
    path("", include("workbench.seals.urls")),
    path("", include("workbench.site.audit.urls")),
    path("", include("workbench.site.search.urls")),
    path("", include("workbench.people.urls")),
    path("", include("workbench.site.policies.urls")),
    path("imports/", imports.imports, name="imports"),
    path("imports/<int:pk>/", imports.upload, name="upload"),
    path("exports/<slug:kind>.csv", imports.export, name="export"),
    path("exports/<slug:kind>.xlsx", imports.export, {"form": "xlsx"}, name="export_xlsx"),
    path("gate/", shell.gate, name="gate"),
    path("healthz", shell.healthz, name="healthz"),
    path("accounts/", include("workbench.accounts.urls")),
]
if settings.DEMO_MAILBOX:
    urlpatterns.append(path("mailbox/", mailbox.mailbox, name="mailbox"))

handler400 = "workbench.pages.errors.bad_request"
handler404 = "workbench.pages.errors.not_found"
handler500 = "workbench.pages.errors.server_error"
