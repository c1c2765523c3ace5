from django.urls import path

from workbench.site.policies import views

urlpatterns = [
    path("policy/", views.policy, name="policy"),
    path("policy/<int:pk>/", views.version, name="policy_version"),
]
