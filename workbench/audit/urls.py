from django.urls import path

from workbench.audit import as_of, holders, views, why
from workbench.audit.reports import views as reports

urlpatterns = [
    path("audit/", views.journal, name="journal"),
    path("audit/<int:pk>/", views.entry, name="entry"),
    path("audit/stopped/", why.stopped, name="stopped"),
    path("audit/authority/", holders.holders, name="holders"),
    path("audit/reports/", reports.reports, name="reports"),
    path("audit/reports/<slug:slug>/", reports.report, name="report"),
    path("agreements/<int:pk>/why/", why.why, name="why"),
    path("agreements/<int:pk>/as-of/", as_of.as_of, name="as_of"),
]
