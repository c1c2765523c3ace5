"""Agreements, the reviews that keep them current, and the payments that they lead to.

Each package imports only those after it: reminders, sweep, casework, lifecycle, payments and
agreements.
"""
