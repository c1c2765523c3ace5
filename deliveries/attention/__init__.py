"""Deliveries that need a person: findings, reissues, closures and older senders' claims."""
