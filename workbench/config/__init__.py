"""Django's settings, the root URLs and the ASGI application."""
