"""The kinds of decision notice. Their default wording is in notices.toml."""

from functools import partial
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from deliveries import kinds
from reviews.agreements.notices.rechecks import find_obstacles, reword

ABOUT = ("reference", "subject", "programme", "office")
DECISION = (*ABOUT, "effective_on")
WITH_AMOUNT = (*DECISION, "monthly_amount", "renewal_due", "next_renewal")
CONTINUING = (*WITH_AMOUNT, "completed_on")
CHANGING = (*CONTINUING, "previous_amount")
CORRECTING = (*DECISION, "status", "monthly_amount", "amount_from", "replaced_amount")

declare = partial(kinds.declare, recheck=find_obstacles, reword=reword)

kinds.WORDING_FILES.append(Path(__file__).with_name("notices.toml"))
declare("continued", _("Continued"), *CONTINUING)
declare("continued_with_changes", _("Renewed with changes"), *CHANGING)
declare("still_suspended", _("Reviewed, still suspended"), *CONTINUING)
declare("changed_while_suspended", _("Renewed with changes, still suspended"), *CHANGING)
declare("suspended", _("Suspension"), *DECISION, "reason")
declare("terminated", _("Termination"), *DECISION, "reason")
declare("expired", _("Expiry"), *DECISION, "reason")
declare("declined", _("Application declined"), *DECISION, "reason")
declare("activated", _("Agreement begun"), *WITH_AMOUNT)
declare("reinstated", _("Reinstatement"), *WITH_AMOUNT)
declare("amended", _("Amendment"), *DECISION, "monthly_amount", "previous_amount")
declare("corrected", _("Correction"), *CORRECTING)
declare("per_diem", _("Per diem recorded"), *DECISION)
declare("per_diem_removed", _("Per diem removed"), *ABOUT)
declare("caregiver_begins", _("To the new caregiver"), *DECISION)
declare("caregiver_ends", _("To the former caregiver"), *DECISION)
declare("transferred", _("Transfer"), *ABOUT)
