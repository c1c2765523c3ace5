"""HTTP goes to Django's WSGI handler, which is quicker and streams. Sockets go to Channels."""

from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from channels.sessions import SessionMiddlewareStack
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from deliveries.hold_api.api.asgi import BufferedWsgiApp

pages: Any = get_wsgi_application()

# These need the apps to be loaded.
from workbench.config.outage import unless_down  # noqa: E402
from workbench.ui.live.consumers import LiveConsumer, lifespan  # noqa: E402

for_people = WSGIMiddleware(pages, workers=settings.WEB_THREADS)
# More threads would serve fewer commands: their many short statements fight over the interpreter.
for_partners = BufferedWsgiApp(pages, threads=settings.API_THREADS)
# The page that says that the database is down needs its stylesheet.
for_assets = WSGIMiddleware(pages, workers=2)


async def http(scope: Any, receive: Any, send: Any) -> None:
    if scope["path"].startswith(settings.STATIC_URL):
        await for_assets(scope, receive, send)
    else:
        served = for_partners if scope["path"].startswith("/api/") else for_people
        await unless_down(served, scope, receive, send)


application = ProtocolTypeRouter(
    {
        "http": http,
        "websocket": SessionMiddlewareStack(LiveConsumer.as_asgi()),
        "lifespan": lifespan,
    }
)
