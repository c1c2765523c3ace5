"""The serving end of the hold protocol: its clients, its holds and its permanent receipts."""
