from django.urls import path

from workbench.journal import views as journal

urlpatterns = [
    path("audit/", journal.journal, name="journal"),
    path("audit/<int:pk>/", journal.entry, name="entry"),
]
