from reviews.agreements.models import Agreement, Handover, Interval, Terms
from reviews.casework.models import Draft, Evidence, Findings, Review

__all__ = ["Agreement", "Draft", "Evidence", "Findings", "Handover", "Interval", "Review", "Terms"]
