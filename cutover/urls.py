from django.urls import path

from cutover.dashboard import views

urlpatterns = [
    path("cutover/", views.room, name="cutover"),
    path("cutover/<int:pk>/", views.release, name="release"),
    path("cutover/<int:pk>/report/", views.report, name="release_report"),
]
