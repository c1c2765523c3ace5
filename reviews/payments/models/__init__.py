from reviews.payments.models.adjustments import Adjustment, RecoveryReceipt
from reviews.payments.models.batches import Batch, BatchLine
from reviews.payments.models.disbursements import Disbursement
from reviews.payments.models.months import Month, MonthlyJobProgress, QueuedMonth
from reviews.payments.models.payments import MonthRecord, Payment

__all__ = [
    "Adjustment",
    "Batch",
    "BatchLine",
    "Disbursement",
    "Month",
    "MonthRecord",
    "MonthlyJobProgress",
    "Payment",
    "QueuedMonth",
    "RecoveryReceipt",
]
