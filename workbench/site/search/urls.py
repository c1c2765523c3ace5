from django.urls import path

from workbench.site.search import views

urlpatterns = [path("search/", views.search, name="search")]
