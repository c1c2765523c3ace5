"""Importing this loads what most commands need. The fork server does so, once, for all of them."""

import gc
import sys
from importlib import import_module

import django
from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.template.loader import get_template

from tests.support.processes import ROOT

django.setup()
for module in (
    settings.ROOT_URLCONF,
    *(path.rpartition(".")[0] for path in settings.MIDDLEWARE),
    "workbench.runtime.launch",
    "workbench.runtime.worker",
    "uvicorn.protocols.websockets.auto",
    "pytest",  # A child imports its parent's main module.
):
    import_module(module)
del sys.modules[settings.ROOT_URLCONF]  # Its list of URLs depends on the settings.
MigrationLoader(None)
for template in (ROOT / "templates").rglob("*.html"):
    get_template(str(template.relative_to(ROOT / "templates")))
gc.freeze()
