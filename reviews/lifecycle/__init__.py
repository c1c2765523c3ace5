"""Creating agreements, and changing their status, amount or caregiver."""
