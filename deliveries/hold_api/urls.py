"""Pages. The API has its own URLs, in `api`."""

from django.urls import path

from deliveries.hold_api import views
from deliveries.hold_api.clients import views as clients

urlpatterns = [
    path("holds/", views.holds, name="holds"),
    path("holds/<int:pk>/", views.hold, name="hold"),
    path("commands/served/", views.commands, name="served_commands"),
    path("commands/served/<int:pk>/", views.command, name="served_command"),
    path("clients/", clients.clients, name="clients"),
    path("clients/<int:pk>/", clients.client, name="client"),
    path("clients/organizations/<int:pk>/", clients.organization, name="organization"),
]
