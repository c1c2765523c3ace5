from reviews.payments.models.adjustments import Adjustment, RecoveryReceipt
from reviews.payments.models.batches import Batch, Line
from reviews.payments.models.disbursements import Outlay
from reviews.payments.models.months import Month, Opened, Queued
from reviews.payments.models.payments import OfAMonth, Payment

__all__ = [
    "Adjustment",
    "Batch",
    "Line",
    "Month",
    "OfAMonth",
    "Opened",
    "Outlay",
    "Payment",
    "Queued",
    "RecoveryReceipt",
]
