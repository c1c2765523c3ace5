"""Collecting an overpayment. Money counts as repaid only when its receipt is recorded."""
