from django.urls import path

from workbench.audit import as_of, past_grants, views
from workbench.audit.reports import views as reports
from workbench.audit.stopped_payments import views as stopped_payments

urlpatterns = [
    path("audit/", views.journal, name="journal"),
    path("audit/<int:pk>/", views.entry, name="entry"),
    path("audit/stopped/", stopped_payments.stopped_list, name="stopped"),
    path("audit/authority/", past_grants.holders, name="holders"),
    path("audit/reports/", reports.reports, name="reports"),
    path("audit/reports/<slug:slug>/", reports.report, name="report"),
    path("agreements/<int:pk>/why/", stopped_payments.why_stopped, name="why"),
    path("agreements/<int:pk>/as-of/", as_of.as_of, name="as_of"),
]
