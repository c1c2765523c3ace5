"""The notices that tell a caregiver of a decision."""
