"""Works out what a month is due, and writes the payments and adjustments that it needs."""
