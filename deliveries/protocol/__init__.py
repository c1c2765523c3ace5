"""The hold protocol, as both ends speak it. Nothing here needs settings or a database."""
