"""Second factors: an authenticator app (TOTP) and its recovery codes."""
