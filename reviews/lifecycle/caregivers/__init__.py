"""Changing who is paid: a new caregiver, a corrected payee id, a merge or a death."""
