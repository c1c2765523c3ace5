"""The sweep, which stops the payments of agreements that should no longer be paid.

It has three legs: suspending for an overdue review, terminating a long suspension, and handing
off to a foster per diem.
"""
