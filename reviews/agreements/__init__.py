"""An agreement's records, rules, notices and pages, and who is responsible for its case.

The actions that change its status, amount or caregiver affect payments, so they are in
`reviews.lifecycle`.
"""
