from django.urls import path

from workbench.dashboard.search import views

urlpatterns = [path("search/", views.search, name="search")]
