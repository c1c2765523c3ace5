from django.utils.translation import gettext as _

from deliveries.legacy_commands.receipts import can_mean_paid
from workbench.authority.policy import Fault, Policy, Section, refuse


class OlderCommands(Section):
    key = "older_commands"

    paid_words: tuple[str, ...]

    def require_fit(self, in_force: Policy) -> None:
        why = _("“%s” cannot mean that a payment was made.")
        unfit = (word for word in self.paid_words if not can_mean_paid(word))
        refuse(Fault((self.key, "paid_words"), why % word) for word in unfit)
