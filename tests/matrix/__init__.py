"""Who may open each page and take each action. Each module here declares one topic's part.

A set-up function makes its records in ALDER.
"""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module

from tests.support.scenes import shared

PAGES = {}
ACTIONS = {}
WITHOUT_FORM = set()
PUBLIC = set()


@dataclass
class Try:
    """What an action is tried on, and with which answers."""

    subject: object = None
    answers: dict = field(default_factory=dict)
    rows: tuple = ()


def load():
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("test_"):
            import_module(f"{__name__}.{module.name}")


def page(name, *, open_to):
    """Its function returns a URL of that name. `open_to` are answered 200, and the rest are not."""
    return lambda set_up: PAGES.setdefault(name, (shared(set_up), frozenset(open_to)))


def action(code, *, allowed, during_pause=False):
    """Its function returns a `Try`, which succeeds for exactly the `allowed`."""
    return lambda set_up: ACTIONS.setdefault(
        code, (shared(set_up), frozenset(allowed), during_pause)
    )


def without_form(*codes):
    """Actions that no page offers. Their own tests show who can reach them."""
    WITHOUT_FORM.update(codes)


def public(*names):
    """URLs that need no sign-in."""
    PUBLIC.update(names)
