from django.urls import path

from workbench.seals import views

urlpatterns = [
    path("audit/seals/", views.seals, name="seals"),
    path("audit/seals/<int:pk>/", views.seal, name="seal"),
    path("audit/seals/<int:pk>/file/", views.seal_file, name="seal_file"),
]
