from django.utils.translation import gettext as _

from deliveries.legacy_commands.receipts import can_mean_paid
from workbench.authority.policy import Policy, PolicyFault, Section, raise_faults


class LegacyCommands(Section):
    key = "older_commands"

    paid_words: tuple[str, ...]

    def check_proposal(self, in_force: Policy) -> None:
        why = _("“%s” cannot mean that a payment was made.")
        unfit = (word for word in self.paid_words if not can_mean_paid(word))
        raise_faults(PolicyFault((self.key, "paid_words"), why % word) for word in unfit)
