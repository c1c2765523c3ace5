"""Who may call the hold API: organizations, their service clients, and their public keys."""
