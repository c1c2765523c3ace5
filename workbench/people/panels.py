from collections.abc import Callable

from workbench.authority.models import Person
from workbench.ui.requests import Request

# What the apps above add to a person's page. Each gives rendered HTML, or nothing.
PANELS: list[Callable[[Request, Person], str]] = []
