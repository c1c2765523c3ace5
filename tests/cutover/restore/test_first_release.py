"""What version 0.1.0 stored must open in every later version.

Never write the files in `first_release/` again: if this fails, real agencies' data would too.
"""

from pathlib import Path

import pytest
from allauth.mfa.models import Authenticator

from deliveries.clients.authentication import audience
from reviews.agreements.models import Agreement
from reviews.payments.models import Payment
from tests.support.desk import Desk
from tests.support.installations import output
from workbench.accounts.adapters import FactorAdapter
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.policy import default_text, parse
from workbench.journal.models import Entry
from workbench.ui.history.entries import describe

FROZEN = Path(__file__).with_name("first_release")
KEY = "tests-journal" * 5
ENTRIES = 127


@pytest.mark.slow
def test_the_first_releases_backup_restores_verifies_and_reads(processes, spare, settings):
    processes.environment["WORKBENCH_JOURNAL_KEY"] = settings.JOURNAL_KEY = KEY

    assert "Restored, and paused" in output(spare.run("restore", FROZEN / "agency.backup"))
    verified = output(spare.run("verify", "--seal", FROZEN / "seal.json"))
    assert "still holds the saved seal 1" in verified

    output(spare.run("allow", "supervisor"))
    spare.move_in()
    policy = AccessContext.of(HOST).policy
    default = parse(default_text(time_zone="UTC", currency="USD"))
    assert policy.sections["notices"] == default["notices"]
    assert len([describe(entry, policy) for entry in Entry.objects.all()]) >= ENTRIES
    page = Desk("supervisor").read(Agreement.objects.get(case__reference="T-00002"))
    assert all(words in page for words in ("Zoë 은지", "$612.50", "Review approved"))
    assert Payment.objects.get(state="disbursed").amount == 600

    # Partners have the first in their settings, and staff have the second in their phones.
    assert audience.__wrapped__() == "urn:workbench:48ed1cf91d4afb98fa9ba13bd64f238e"
    stored = Authenticator.objects.get(type="totp").data["secret"]
    assert FactorAdapter().decrypt(stored) == "2VBKUQICHSCAXLSYRRXLTBKQ6RXEVBXL"
