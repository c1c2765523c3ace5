"""Why an agreement's payments stopped, and whether the family was told."""
