from django.urls import path

from deliveries.legacy_commands import views

urlpatterns = [
    path("commands/older/", views.legacy_commands, name="older_commands"),
    path("commands/older/<int:pk>/", views.legacy_command, name="older_command"),
]
