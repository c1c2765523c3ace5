from django.urls import path

from cutover.dashboard import views
from cutover.restore import views as restores

urlpatterns = [
    path("cutover/", views.dashboard, name="cutover"),
    path("cutover/<int:pk>/", views.release, name="release"),
    path("cutover/<int:pk>/report/", views.report, name="release_report"),
    path("cutover/<int:pk>/restore/", restores.restore, name="restore"),
    path("cutover/<int:pk>/restore/payments/", restores.payment_list, name="restore_payments"),
]
