from django.urls import path

from deliveries.contacts import views

urlpatterns = [
    path("recipients/", views.recipients, name="recipients"),
    path("recipients/<int:pk>/", views.recipient, name="recipient"),
]
