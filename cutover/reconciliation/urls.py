from django.urls import path

from cutover.reconciliation import views

urlpatterns = [
    path("cutover/<int:pk>/restore/", views.restore, name="restore"),
    path("cutover/<int:pk>/restore/payments/", views.payments, name="restore_payments"),
]
