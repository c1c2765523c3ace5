"""Each setting that may change is an environment variable; see docs/reference/settings.md."""

from urllib.parse import urlsplit

import environ
from pythonjsonlogger.core import RESERVED_ATTRS

from workbench import ASSETS
from workbench.config import environment, providers

env = environ.Env()

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.key("secret")
JOURNAL_KEY = environment.key("journal")
DEBUG = False

WORKBENCH_URL = environment.public_url()
_public = urlsplit(WORKBENCH_URL)
_is_https = _public.scheme == "https"

ALLOWED_HOSTS = [_public.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [WORKBENCH_URL]
CSRF_FAILURE_VIEW = "workbench.accounts.unsent.csrf_failure"
CSRF_COOKIE_HTTPONLY = True
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _is_https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _is_https
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if _is_https else 0
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SESSION_ENGINE = "workbench.accounts.backends"
SESSION_COOKIE_AGE = 12 * 60 * 60
IDLE_MINUTES = environment.number("WORKBENCH_IDLE_MINUTES", 30, least=1, most=12 * 60)
SINGLE_SIGN_ON = providers.single_sign_on()
SIGN_IN_REQUIRES = providers.sign_in_requirements()

INSTALLED_APPS = [
    "workbench.config",
    "workbench.audit",
    "workbench.runtime",
    "workbench.ui",
    "workbench.authority",
    "workbench.journal",
    "workbench.seals",
    "workbench.files",
    "workbench.people",
    "workbench.accounts",
    "workbench.imports",
    "deliveries",
    "deliveries.attention",
    "deliveries.hold_api",
    "deliveries.payer",
    "deliveries.legacy_commands",
    "deliveries.messages",
    "reviews",
    "reviews.payments",
    "reviews.reminders",
    "reviews.sweep",
    "cutover",
    "cutover.inventory",
    "cutover.restore",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "guardian",
    "pgtrigger",
    "procrastinate.contrib.django",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "deliveries.hold_api.api.responses.serve_api",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "workbench.ui.middleware.protect",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "workbench.accounts.unsent.SessionLifeMiddleware",
    # Before the CSRF check, which reads the body: a stranger's upload is never spooled to disk.
    "workbench.ui.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "workbench.ui.requests.AccessMiddleware",
]

ROOT_URLCONF = "workbench.config.urls"
# Installing template_partials as an app would set this up, but it imports the admin as well.
_CACHED_LOADER = (
    "django.template.loaders.cached.Loader",
    ["django.template.loaders.filesystem.Loader", "django.template.loaders.app_directories.Loader"],
)
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "loaders": [("template_partials.loader.Loader", [_CACHED_LOADER])],
            "builtins": [
                "template_partials.templatetags.partials",
                "django.templatetags.i18n",
                "workbench.ui.templatetags.ui",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "workbench.accounts.views.single_sign_on",
                "workbench.dashboard.menu.shell",
            ],
        },
    },
    # For a list's rows and menus, whose loops take Django's engine three times as long.
    {"BACKEND": "django.template.backends.jinja2.Jinja2", "DIRS": [ASSETS / "templates"]},
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

WEB_THREADS, API_THREADS = 8, 2
_database = env.db_url_config(environment.database_url())
_options = _database.get("OPTIONS", {})
DATABASES = {
    "default": {
        **_database,
        "HOST": _options.pop("host", _database.get("HOST", "")),
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "pool": {
                "min_size": 1,
                "max_size": WEB_THREADS + API_THREADS + 1,
                "timeout": 10,
                "reconnect_timeout": 5,
            },
            "prepare_threshold": 5,  # Only `database.prepared` binds on the server.
            # A host that vanishes closes nothing, and the system would wait hours to conclude so.
            "connect_timeout": 10,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 4,
            "tcp_user_timeout": 30_000,
            **_options,
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that a rate limit holds across processes.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "workbench_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# What `workbench verify` compares with the journal.
RECORD_CHECKS = [
    "deliveries.verification.Payees",
    "reviews.verification.AgreementCheck",
    "reviews.payments.verification.PaymentCheck",
    "reviews.payments.verification.AdjustmentCheck",
    "reviews.payments.verification.BatchCheck",
]

AUTH_USER_MODEL = "authority.Person"
AUTHENTICATION_BACKENDS = [
    "workbench.accounts.backends.Backend",
    "workbench.authority.backends.OfficeTreeBackend",
]
# guardian looks for its own backend by name, and so misses a subclass.
SILENCED_SYSTEM_CHECKS = ["guardian.W001"]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "workbench.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = True
# A whole office may sign in from one address at nine o'clock. Failures are limited more tightly.
ACCOUNT_RATE_LIMITS = {
    "login": "600/m/ip",
    "login_failed": "30/m/ip,5/5m/key",
    "change_password": "5/5m/user",
    "second_factor": "5/5m/key,30/d/key",
}
MFA_ADAPTER = "workbench.accounts.adapters.FactorAdapter"
MFA_TOTP_ISSUER = "Operator Workbench"
MFA_TOTP_TOLERANCE = 1  # The codes before and after count too, for slow fingers and clocks.
MFA_RECOVERY_CODE_DIGITS = 10
SOCIALACCOUNT_ADAPTER = "workbench.accounts.adapters.ProviderAdapter"
ANONYMOUS_USER_NAME = None

LANGUAGE_CODE = "en"  # Also the language of whatever is stored, whoever clicked.
LANGUAGES = [("en", "English"), ("ko", "Korean")]
LOCALE_PATHS = [ASSETS / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
LANGUAGE_COOKIE_HTTPONLY, LANGUAGE_COOKIE_SAMESITE, LANGUAGE_COOKIE_SECURE = True, "Lax", _is_https
TIME_ZONE = "UTC"  # The agency's own zone is in the policy.

EMAIL_IS_LOCAL = False
vars().update(providers.email())
DEFAULT_FROM_EMAIL = providers.from_email()
EMAIL_PER_SECOND = environment.number("WORKBENCH_EMAIL_PER_SECOND", 0.0, least=0.0, most=1e5)
TELEGRAM_TOKEN = providers.telegram_token()
TELEGRAM_URL = providers.secure_url("WORKBENCH_TELEGRAM_URL", "https://api.telegram.org")
TELEGRAM_PER_SECOND = environment.number("WORKBENCH_TELEGRAM_PER_SECOND", 25.0, least=0.0, most=1e5)
WEBHOOKS = providers.webhooks()
PAYER = providers.payer()
SENDERS = environment.number("WORKBENCH_SENDERS", 16, least=1, most=512)
SEND_SECONDS = environment.number("WORKBENCH_SEND_SECONDS", 20.0, least=0.05, most=600.0)
EMAIL_TIMEOUT = SEND_SECONDS
METRICS_TOKEN = env.str("WORKBENCH_METRICS_TOKEN", "")
DEMO_MAILBOX = env.str("WORKBENCH_DEMO_MAILBOX", "")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {
            "()": "pythonjsonlogger.orjson.OrjsonFormatter",
            "format": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "traceback"},
            # Django attaches the request, whose address can hold a search for a family's name.
            "reserved_attrs": [*RESERVED_ATTRS, "request"],
            "timestamp": True,
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("WORKBENCH_LOG_FORMAT", "plain", "json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A refusal is an answer, not a fault. So is a pause's 503, which has no exception behind it.
    "filters": {
        "faults": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", 0) != 503 or record.exc_info,
        }
    },
    "loggers": {
        "django.request": {"filters": ["faults"]},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
