"""A stock Django project with DEBUG off and a persistent connection."""

import os
import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import django
from django.apps import apps as registry
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from psycopg.conninfo import conninfo_to_dict

from benchmarks.results import milliseconds
from benchmarks.stock_middleware import MIDDLEWARE

CONTEXT_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]


def set_up(apps: Sequence[str], **more: Any) -> None:
    options = conninfo_to_dict(os.environ["PEER_DATABASE"])
    database = {"NAME": options.pop("dbname"), "OPTIONS": options, "CONN_MAX_AGE": None}
    settings.configure(
        SECRET_KEY=secrets.token_hex(),
        ALLOWED_HOSTS=["localhost"],
        DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}},
        DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
        INSTALLED_APPS=apps,
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": CONTEXT_PROCESSORS},
            }
        ],
        **more,
    )
    django.setup()
    # The apps here have no migrations, so the apps that they build on may not use theirs.
    settings.MIGRATION_MODULES = dict.fromkeys(registry.app_configs)
    call_command("migrate", run_syncdb=True, verbosity=0)


def set_up_pages(apps: Sequence[str], *, urls: str) -> None:
    stock = ["auth", "contenttypes", "sessions", "messages", "staticfiles"]
    set_up(
        [*(f"django.contrib.{name}" for name in stock), "guardian", *apps],
        AUTHENTICATION_BACKENDS=[
            "django.contrib.auth.backends.ModelBackend",
            "guardian.backends.ObjectPermissionBackend",
        ],
        ANONYMOUS_USER_NAME=None,
        MIDDLEWARE=list(MIDDLEWARE),
        ROOT_URLCONF=urls,
        STATIC_URL="/static/",
        LOGGING_CONFIG=None,  # So that a failure reaches standard error.
    )


def seed(statements: Sequence[str], **values: object) -> None:
    with connection.cursor() as cursor:
        with transaction.atomic():
            cursor.execute("SET LOCAL session_replication_role = replica")  # No key checks.
            for statement in statements:
                cursor.execute(statement, values)
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def serve(works: Mapping[str, Callable[[], object]]) -> None:
    """Do each piece of work that is named on standard input, and answer with its time."""
    for line in sys.stdin:
        print(milliseconds(works[line.strip()]), flush=True)
