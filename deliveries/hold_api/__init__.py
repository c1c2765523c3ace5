"""The serving end of the hold protocol: the API, its holds and its permanent receipts."""
