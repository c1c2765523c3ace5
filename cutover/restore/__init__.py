"""What must be confirmed and reconciled before a restored installation reopens."""
