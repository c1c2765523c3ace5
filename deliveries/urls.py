from django.urls import path

from deliveries import views
from deliveries.contacts import views as contacts
from deliveries.letters import views as letters
from deliveries.messages import views as messages

urlpatterns = [
    path("deliveries/", views.ledger, name="deliveries"),
    path("deliveries/repeats/", views.possible_repeats, name="repeats"),
    path("deliveries/<int:pk>/", views.delivery, name="delivery"),
    path("deliveries/letters/", letters.letters, name="letters"),
    path("deliveries/letters/<int:pk>/", letters.batch, name="letter_batch"),
    path("deliveries/letters/<int:pk>/print/", letters.sheets, name="letter_sheets"),
    path("messages/", messages.messages, name="messages"),
    path("messages/<int:pk>/", messages.message, name="message"),
    path("recipients/", contacts.recipients, name="recipients"),
    path("recipients/<int:pk>/", contacts.recipient, name="recipient"),
]
