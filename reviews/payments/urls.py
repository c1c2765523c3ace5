from datetime import date

from django.urls import path, register_converter

from reviews.payments import month_pages, views


class MonthConverter:
    regex = r"[12]\d{3}-\d{2}"

    def to_python(self, value: str) -> date:
        return date.fromisoformat(f"{value}-01")

    def to_url(self, value: date) -> str:
        return f"{value:%Y-%m}"


register_converter(MonthConverter, "month")

urlpatterns = [
    path("payments/", month_pages.payments, name="payments"),
    path("payments/<month:month>/", month_pages.payments, name="payment_month"),
    path("payments/<month:month>/missing/", month_pages.missing, name="payments_missing"),
    path("payments/<month:month>/differences/", month_pages.differing, name="payments_differing"),
    path("payments/<int:pk>/", views.payment, name="payment"),
    path("payments/adjustments/", views.adjustments, name="adjustments"),
    path("payments/adjustments/<int:pk>/", views.adjustment, name="adjustment"),
    path("payments/batches/", views.batch_list, name="batches"),
    path("payments/batches/<int:pk>/", views.batch, name="batch"),
    path("payments/batches/<int:pk>/file/", views.batch_file, name="batch_file"),
    path("payments/held-up/", views.held_up, name="payments_held_up"),
]
