"""One search across agreements, recipients and deliveries."""
