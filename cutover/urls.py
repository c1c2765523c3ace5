from django.urls import path

from cutover import dashboard
from cutover.restore import views as restores

urlpatterns = [
    path("cutover/", dashboard.dashboard, name="cutover"),
    path("cutover/<int:pk>/", dashboard.release, name="release"),
    path("cutover/<int:pk>/report/", dashboard.report, name="release_report"),
    path("cutover/<int:pk>/restore/", restores.restore, name="restore"),
    path("cutover/<int:pk>/restore/payments/", restores.payment_list, name="restore_payments"),
]
