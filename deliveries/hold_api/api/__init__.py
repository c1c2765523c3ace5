"""The HTTP interface at /api/v2/."""
