"""What each agreement is due for each month, and what was paid.

A change to an agreement queues its months, and `jobs` recalculates them with `calculation`. Finance
releases the payments that nothing in `blockers` stops, in `batches` or to the `payer`. A difference
in a month that is already paid becomes an `Adjustment`.
"""
