from django.urls import path

from deliveries.payer import views

urlpatterns = [
    path("commands/", views.sent, name="commands"),
    path("commands/<int:pk>/", views.admission, name="admission"),
    path("commands/pending/", views.pending_commands, name="pending_commands"),
    path("commands/pending/<int:pk>/", views.pending_command, name="pending_command"),
]
