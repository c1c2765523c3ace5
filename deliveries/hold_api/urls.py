"""The staff pages for holds and clients. The API's own URLs are in `api.routes`."""

from django.urls import path

from deliveries.clients import views as clients
from deliveries.hold_api import views

urlpatterns = [
    path("holds/", views.holds, name="holds"),
    path("holds/<int:pk>/", views.hold, name="hold"),
    path("commands/served/", views.commands, name="served_commands"),
    path("commands/served/<int:pk>/", views.command, name="served_command"),
    path("clients/", clients.clients, name="clients"),
    path("clients/<int:pk>/", clients.client, name="client"),
    path("clients/organizations/<int:pk>/", clients.organization, name="organization"),
]
