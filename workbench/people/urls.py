from django.urls import path

from workbench.people import listing, views

urlpatterns = [
    path("people/", listing.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/link/", views.link, name="invitation_link"),
    path("offices/", views.offices, name="offices"),
    path("offices/<int:pk>/", views.office, name="office"),
    path("accounts/invitation/<str:token>/", views.invitation, name="invitation"),
]
