"""One search across agreements, recipients, deliveries and staff."""
