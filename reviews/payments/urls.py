from datetime import date

from django.urls import path, register_converter

from reviews.payments import month_views, views
from reviews.payments.batches import views as batches


class MonthConverter:
    regex = r"[12]\d{3}-\d{2}"

    def to_python(self, value: str) -> date:
        return date.fromisoformat(f"{value}-01")

    def to_url(self, value: date) -> str:
        return f"{value:%Y-%m}"


register_converter(MonthConverter, "month")

urlpatterns = [
    path("payments/", month_views.payments, name="payments"),
    path("payments/<month:month>/", month_views.payments, name="payment_month"),
    path("payments/<month:month>/missing/", month_views.missing, name="payments_missing"),
    path("payments/<month:month>/differences/", month_views.differing, name="payments_differing"),
    path("payments/<int:pk>/", views.payment_detail, name="payment"),
    path("payments/adjustments/", views.adjustment_list, name="adjustments"),
    path("payments/adjustments/<int:pk>/", views.adjustment_detail, name="adjustment"),
    path("payments/batches/", batches.batch_list, name="batches"),
    path("payments/batches/<int:pk>/", batches.batch_detail, name="batch"),
    path("payments/batches/<int:pk>/file/", batches.batch_file, name="batch_file"),
    path("payments/held-up/", views.held_up, name="payments_held_up"),
]
