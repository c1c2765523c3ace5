"""The product's own settings, with keys of the tests' own and a quick password hash."""

import os
import sys

for name in [name for name in os.environ if name.startswith("WORKBENCH_")]:
    del os.environ[name]
for name in ("DATABASE_URL", "EMAIL_URL"):
    os.environ.pop(name, None)
os.environ.update(
    WORKBENCH_SECRET_KEY="tests-secret" * 5, WORKBENCH_JOURNAL_KEY="tests-journal" * 5
)
# Without bytecode files, each process that a test starts would compile every module again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

from workbench.config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
]
DATABASES["default"]["OPTIONS"]["pool"]["max_size"] = 40  # noqa: F405
IDLE_MINUTES = 12 * 60  # Tests move the clock. Those of idle sessions set their own limit.
WHITENOISE_AUTOREFRESH = True  # Otherwise each new test client lists every static file.
