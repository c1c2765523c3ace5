"""A release is the record of one pause: its plan, its owners and their approvals."""
