from django.urls import path

from workbench.people import views
from workbench.people.offices import views as offices

urlpatterns = [
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/link/", views.link, name="invitation_link"),
    path("offices/", offices.offices, name="offices"),
    path("offices/<int:pk>/", offices.office, name="office"),
    path("accounts/invitation/<str:token>/", views.invitation, name="invitation"),
]
