from django.urls import path

from workbench.policies import views

urlpatterns = [
    path("policy/", views.policy, name="policy"),
    path("policy/<int:pk>/", views.version, name="policy_version"),
    path("policy/<int:pk>/notices/", views.notices, name="policy_notices"),
    path("policy/wording/", views.wordings, name="wordings"),
    path("policy/wording/<slug:kind>/", views.wording, name="wording"),
]
