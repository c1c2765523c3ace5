"""The journal check: a recorded run in the background, plus the entries since."""
