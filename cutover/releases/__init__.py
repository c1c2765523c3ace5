"""The release record: what is planned, who owns it, and their approvals."""
