from workbench.site import administration, installation
from workbench.site.backups import actions as backups
from workbench.site.policies import actions as policies

__all__ = ["administration", "backups", "installation", "policies"]
