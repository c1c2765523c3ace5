from collections.abc import Callable

from workbench.authority.middleware import Request
from workbench.authority.models import Person

# What the apps above add to a person's page. Each gives rendered HTML, or nothing.
PANELS: list[Callable[[Request, Person], str]] = []
