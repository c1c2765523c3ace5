"""A worker verifies the journal in the background, so that reopening has little left to read."""
