from django.urls import path

from deliveries.letters import views

urlpatterns = [
    path("deliveries/letters/", views.letters, name="letters"),
    path("deliveries/letters/<int:pk>/", views.batch, name="letter_batch"),
    path("deliveries/letters/<int:pk>/print/", views.sheets, name="letter_sheets"),
]
