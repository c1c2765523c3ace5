from importlib import import_module
from pathlib import Path

from django.apps import AppConfig

ROOT = Path(__file__).parents[2]
PACKAGES = ("workbench", "deliveries", "reviews", "cutover")
# Where a topic declares its actions, its part of the policy, and its words for the journal.
DECLARATIONS = ("actions.py", "actions/*.py", "policy.py", "labels.py")
# The actions that are declared beside the only code that takes them.
OTHER_MODULES = ("workbench.installation", "workbench.dashboard.administration")


class WorkbenchConfig(AppConfig):
    name = "workbench.config"

    def ready(self) -> None:
        """Import every topic's declarations. Django's own discovery looks only at an app's top."""
        for pattern in DECLARATIONS:
            for package in PACKAGES:
                for path in sorted((ROOT / package).rglob(pattern)):
                    if path.stem != "__init__":
                        import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for name in OTHER_MODULES:
            import_module(name)
