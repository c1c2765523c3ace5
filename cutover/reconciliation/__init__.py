"""Where a restore meets reviews and payments, which `cutover` may not import."""
