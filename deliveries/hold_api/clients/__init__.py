"""Who may call the API: organizations, their service clients, and public keys."""
