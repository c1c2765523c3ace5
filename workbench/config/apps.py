from importlib import import_module
from pathlib import Path
from types import ModuleType

from django.apps import AppConfig

ROOT = Path(__file__).parents[2]
PACKAGES = ("workbench", "deliveries", "reviews", "cutover")


class WorkbenchConfig(AppConfig):
    name = "workbench.config"

    def ready(self) -> None:
        """Load every topic's actions, its section of the policy and its words for the journal."""
        from workbench.ui.history import labels

        discover("actions.py", "actions/*.py", "policy.py")
        for module in discover("labels.py"):
            labels.include(module)


def discover(*patterns: str) -> list[ModuleType]:
    """Import the modules with these names at any depth. Django looks only at an app's top."""
    paths = [
        path.relative_to(ROOT).with_suffix("")
        for pattern in patterns
        for package in PACKAGES
        for path in sorted((ROOT / package).rglob(pattern))
    ]
    return [import_module(".".join(path.parts)) for path in paths if path.name != "__init__"]
