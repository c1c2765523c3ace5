from workbench.site import administration, installation
from workbench.site.policies import actions as policies

__all__ = ["administration", "installation", "policies"]
