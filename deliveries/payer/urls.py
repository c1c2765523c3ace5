from django.urls import path

from deliveries.payer import views
from deliveries.payer.pending import views as pending

urlpatterns = [
    path("commands/", views.sent, name="commands"),
    path("commands/<int:pk>/", views.admission, name="admission"),
    path("commands/pending/", pending.pending_commands, name="pending_commands"),
    path("commands/pending/<int:pk>/", pending.pending_command, name="pending_command"),
]
