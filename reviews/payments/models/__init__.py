from reviews.payments.models.adjustments import Adjustment, RecoveryReceipt
from reviews.payments.models.batches import Batch, BatchLine
from reviews.payments.models.payments import (
    Disbursement,
    Month,
    MonthKey,
    MonthlyJobProgress,
    MonthRecord,
    Payment,
    QueuedMonth,
    live_monthly,
)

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
