"""The ledger, which has one row for each message and decides whether it may be sent."""
