from django.urls import include, path

from deliveries import views

urlpatterns = [
    path("deliveries/", views.ledger, name="deliveries"),
    path("deliveries/repeats/", views.possible_repeats, name="repeats"),
    path("deliveries/<int:pk>/", views.delivery, name="delivery"),
    path("", include("deliveries.letters.urls")),
    path("", include("deliveries.messages.urls")),
    path("", include("deliveries.contacts.urls")),
]
