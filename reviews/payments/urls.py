from datetime import date

from django.urls import path, register_converter

from reviews.payments import views
from reviews.payments.adjustments import views as adjustments
from reviews.payments.batches import views as batches
from reviews.payments.months import views as months


class MonthConverter:
    regex = r"[12]\d{3}-\d{2}"

    def to_python(self, value: str) -> date:
        return date.fromisoformat(f"{value}-01")

    def to_url(self, value: date) -> str:
        return f"{value:%Y-%m}"


register_converter(MonthConverter, "month")

urlpatterns = [
    path("payments/", months.payments, name="payments"),
    path("payments/<month:month>/", months.payments, name="payment_month"),
    path("payments/<month:month>/missing/", months.missing, name="payments_missing"),
    path("payments/<month:month>/differences/", months.differing, name="payments_differing"),
    path("payments/<int:pk>/", views.payment_detail, name="payment"),
    path("payments/adjustments/", adjustments.adjustment_list, name="adjustments"),
    path("payments/adjustments/<int:pk>/", adjustments.adjustment_detail, name="adjustment"),
    path("payments/batches/", batches.batch_list, name="batches"),
    path("payments/batches/<int:pk>/", batches.batch_detail, name="batch"),
    path("payments/batches/<int:pk>/file/", batches.batch_file, name="batch_file"),
    path("payments/held-up/", views.held_up, name="payments_held_up"),
]
