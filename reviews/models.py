"""Django looks here for the app's models, which are defined in its topics."""

from reviews.agreements.models import Agreement, Handover, Interval, Review, Terms
from reviews.casework.models import Draft, Evidence, Findings

__all__ = ["Agreement", "Draft", "Evidence", "Findings", "Handover", "Interval", "Review", "Terms"]
