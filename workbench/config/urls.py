from django.conf import settings
from django.urls import include, path

from workbench.dashboard import search, trend, views
from workbench.imports import views as imports
from workbench.ui.views import bulk_report, do

urlpatterns = [
    path("", views.home, name="home"),
    path("trend/", trend.trend, name="trend"),
    path("", include("reviews.urls")),
    path("do/<str:code>/<int:subject_id>/", do, name="do"),
    path("done/<int:pk>/", bulk_report, name="bulk_report"),
    path("", include("deliveries.urls")),
    path("", include("deliveries.hold_api.urls")),
    path("", include("deliveries.payer.urls")),
    path("", include("deliveries.legacy_commands.urls")),
    path("", include("cutover.urls")),
    path("", include("workbench.seals.urls")),
    path("", include("workbench.audit.urls")),
    path("search/", search.search, name="search"),
    path("", include("workbench.people.urls")),
    path("", include("workbench.policies.urls")),
    path("imports/", imports.imports, name="imports"),
    path("imports/<int:pk>/", imports.upload, name="upload"),
    path("exports/<slug:kind>.csv", imports.export, name="export"),
    path("exports/<slug:kind>.xlsx", imports.export, {"form": "xlsx"}, name="export_xlsx"),
    path("gate/", views.gate, name="gate"),
    path("healthz", views.healthz, name="healthz"),
    path("accounts/", include("workbench.accounts.urls")),
]
if settings.DEMO_MAILBOX:
    urlpatterns.append(path("", include("workbench.demo.urls")))

handler400 = "workbench.ui.errors.bad_request"
handler404 = "workbench.ui.errors.not_found"
handler500 = "workbench.ui.errors.server_error"
