from workbench.accounts import sign_in
from workbench.accounts.factors import actions as factors
from workbench.accounts.identities import actions as identities

__all__ = ["factors", "identities", "sign_in"]
