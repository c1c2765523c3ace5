"""A pause that overruns: alerts, extensions, recovery plans and absent owners."""
