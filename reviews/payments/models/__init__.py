from reviews.payments.models.adjustments import Adjustment, RecoveryReceipt
from reviews.payments.models.batches import Batch, BatchLine
from reviews.payments.models.disbursements import Disbursement
from reviews.payments.models.months import Month, MonthlyJobProgress, QueuedMonth
from reviews.payments.models.payments import MonthKey, MonthRecord, Payment, live_monthly

__all__ = [
    "Adjustment",
    "Batch",
    "BatchLine",
    "Disbursement",
    "Month",
    "MonthKey",
    "MonthRecord",
    "MonthlyJobProgress",
    "Payment",
    "QueuedMonth",
    "RecoveryReceipt",
    "live_monthly",
]
