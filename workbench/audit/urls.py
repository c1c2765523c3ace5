from django.urls import path

from workbench.audit import as_of, journal, views

urlpatterns = [
    path("audit/", journal.journal, name="journal"),
    path("audit/<int:pk>/", views.entry, name="entry"),
    path("audit/stopped/", views.stopped_list, name="stopped"),
    path("audit/authority/", as_of.holders, name="holders"),
    path("audit/reports/", views.reports, name="reports"),
    path("audit/reports/<slug:slug>/", views.report, name="report"),
    path("agreements/<int:pk>/why/", views.why_stopped, name="why"),
    path("agreements/<int:pk>/as-of/", as_of.as_of, name="as_of"),
]
