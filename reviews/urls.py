from django.urls import include, path

from reviews.agreements import views as agreements
from reviews.casework import views as casework
from reviews.sweep import metrics
from reviews.sweep import views as sweeps

urlpatterns = [
    path("reviews/", casework.queue, name="queue"),
    path("reviews/<int:pk>/", casework.review, name="review"),
    path("reviews/<int:pk>/files/<int:file_id>/", casework.draft_file, name="draft_file"),
    path("reviews/evidence/<int:pk>/", casework.evidence, name="evidence"),
    path("agreements/", agreements.agreements, name="agreements"),
    path("agreements/new/", agreements.new, name="new_agreement"),
    path("preview/<str:code>/<int:subject_id>/", agreements.preview, name="notice_preview"),
    path("agreements/<int:pk>/", agreements.agreement, name="case"),
    path("", include("reviews.payments.urls")),
    path("sweeps/", sweeps.sweeps, name="sweeps"),
    path("sweeps/<int:pk>/", sweeps.sweep, name="sweep"),
    path("sweeps/handoffs/", sweeps.handoffs, name="handoffs"),
    path("metrics", metrics.metrics, name="metrics"),
]
