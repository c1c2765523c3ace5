from django.urls import path

from workbench.people import views

urlpatterns = [
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("accounts/invitation/<str:token>/", views.invitation, name="invitation"),
]
