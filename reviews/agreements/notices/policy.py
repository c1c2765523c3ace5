"""The policy's optional sentences for notices, whose wording cannot hold conditions."""

from typing import Self

from django.utils.translation import gettext as _
from pydantic import model_validator

from deliveries.policy import PLACEHOLDER
from workbench.authority.policy import LocalizedText, PolicyFault, Section, raise_faults


class NoticeSentences(Section):
    """The optional sentences for notices, whose wording cannot hold conditions."""

    key = "notice_sentences"
    position = 1

    renewal_ahead: LocalizedText
    renewal_overdue: LocalizedText
    replaced_amount: LocalizedText

    @model_validator(mode="after")
    def each_names_its_fact(self) -> Self:
        faults = []
        for name, words in self:
            fact = "previous_amount" if name == "replaced_amount" else "renewal_due"
            for language, text in words.items():
                if set(PLACEHOLDER.findall(text)) != {fact}:
                    why = _("It must have the placeholder {%s}, and no other.") % fact
                    faults.append(PolicyFault((self.key, name, language), why))
        raise_faults(faults)
        return self
