from django.urls import path

from deliveries.hold_api.api import reference
from deliveries.hold_api.api.routes import api

urlpatterns = [
    path("api/v2/", api.urls),
    path("api/v2/openapi.json", reference.openapi),
    path("api/v2/docs", reference.docs),
]
