from reviews import kinds
from reviews.agreements import actions as agreements
from reviews.agreements.caregivers import actions as caregivers
from reviews.agreements.caregivers import merging, payee_ids
from reviews.agreements.corrections import actions as corrections
from reviews.agreements.custody import actions as custody
from reviews.casework import actions as chain
from reviews.casework import rescheduling

__all__ = [
    "agreements",
    "caregivers",
    "chain",
    "corrections",
    "custody",
    "kinds",
    "merging",
    "payee_ids",
    "rescheduling",
]
