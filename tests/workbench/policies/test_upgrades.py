"""An earlier build is played by a stored text that lacks what this build has."""

import json
import re
from difflib import ndiff
from pathlib import Path

import pytest
from django.db import connection, transaction

from reviews.agreements.policy import Reviews
from tests.support import make
from tests.support.desk import Desk, action_url
from tests.support.policies import editor
from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.actions import Matrix
from workbench.authority.actors import HOST
from workbench.authority.models import Gate, PolicyVersion
from workbench.authority.refusals import Conflict
from workbench.authority.tokens import digest
from workbench.installation import installing
from workbench.journal.models import Entry

LATER = {
    ("authority", "floors", "office.add"): r'"office.add" = .*\n',
    ("reminders",): r"\[reminders\]\n.*\n.*\n",
    ("sweep", "warning_days"): r"# and this long after.*\nwarning_days = .*\n",
    (
        "notices",
        "wording",
        "transferred",
    ): r'(?s)\[\S*transferred\].*?es = """.*?"""\n',
    ("reviews", "reasons", "terminated", "per_diem_begins"): r"per_diem_begins = .*\n",
}

pytestmark = pytest.mark.usefixtures("agency")


def in_force():
    return Gate.objects.get().policy


def installed_with(text):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        PolicyVersion.objects.update(text=text, digest=digest(text))
    return in_force()


def older(*, also=""):
    text = in_force().text.replace("grace_days = 30", "grace_days = 45  # Set by the board.")
    for pattern in LATER.values():
        text, found = re.subn(pattern, "", text, count=1)
        assert found, pattern
    return installed_with(text + also)


def publish(text):
    Desk("admin").do("policy.propose", text=text)
    Desk("admin").do("policy.publish", PolicyVersion.objects.latest("pk"), reason="Agreed")


def test_init_publishes_the_additions_once_and_keeps_every_line_of_the_agencys(processes):
    first = older()
    make.pause()
    with pytest.raises(Conflict, match="Run `workbench init`"):
        installing.require_ready()

    said = processes.run("init").stdout

    assert all(".".join(keys) in said for keys in LATER), said
    changes = list(ndiff(first.text.splitlines(), in_force().text.splitlines()))
    assert not [line for line in changes if line.startswith("-")]
    assert "+ # and this long after a warning is delivered." in changes
    assert policy.parse(in_force().text)["reviews"].grace_days == 45
    entry = Entry.objects.get(action="policy.upgrade")
    assert (entry.subject_id, entry.facts["actor"]) == (in_force().pk, "host")
    assert installing.upgrade().changed == []
    assert PolicyVersion.objects.count() == 2
    installing.require_ready()


def test_on_the_day_of_an_upgrade_authority_is_read_from_the_new_version():
    agreement, auditor = make.agreement(), Desk("auditor")
    older()
    installing.upgrade()
    assert str(in_force()) in auditor.read(f"/agreements/{agreement.pk}/as-of/")


def test_a_new_action_is_denied_until_the_upgrade_and_a_removed_one_stays_denied():
    first = older()
    text = first.text.replace('"office.rename" =', '# "office.rename" =')
    with make.past_the_guards():
        removed = PolicyVersion.objects.create(parent=first, text=text, digest=digest(text))
        Gate.objects.update(policy=removed)
    assert Desk("admin").get(action_url("office.add")).status_code == 403

    installing.upgrade()

    assert Desk("admin").get(action_url("office.add")).status_code == 200
    assert "office.rename" not in AccessContext.of(HOST).policy[Matrix].floors


def test_what_a_build_has_retired_is_ignored_and_left_out_of_the_next_proposal():
    retired = '[fax]\nnumber = 1\n[notices.wording.telex]\nsubject.en = "{x}"\nbody.en = "{x}"\n'
    first = older(also=retired + '[authority.floors."fax.send"]\nfinance = "state"\n')
    installing.upgrade()
    admin = Desk("admin")
    assert "Dear Sample" in admin.read(f"{first.get_absolute_url()}notices/")

    publish(editor(admin.open("policy.propose")))

    assert not re.search("fax|telex", in_force().text)
    assert "grace_days = 45  # Set by the board." in in_force().text


def test_going_back_past_an_upgrade_keeps_what_the_agency_has_since_made_of_the_additions():
    first = older()
    installing.upgrade()
    later = in_force().text.replace("warning_days = 10", "warning_days = 20")
    publish(later.replace("grace_days = 45", "grace_days = 5").replace('"office.add"', "#"))

    publish(editor(Desk("admin").open("policy.revise", first)))

    rules = AccessContext.of(HOST).policy
    assert (rules[Reviews].grace_days, rules.sections["sweep"].warning_days) == (45, 20)
    assert "office.add" not in rules[Matrix].floors
    assert installing.upgrade().changed == []


def test_the_first_releases_policy_opens_and_upgrades_in_its_own_layout():
    first = installed_with(Path(__file__).with_name("first_release.toml").read_text())
    opened = AccessContext.of(HOST).policy
    assert set(opened[Matrix].floors) == {"policy.propose", "policy.publish"}

    installing.upgrade()

    upgraded = policy.parse(in_force().text)
    assert upgraded | {"authority": opened[Matrix], "agency": opened.agency} == opened.sections
    assert upgraded["agency"] == opened.agency.model_copy(update={"languages": ["en", "es"]})
    assert list(upgraded["notices"].wording["continued"].body) == ["en"]
    assert list(upgraded["reviews"].programmes) == ["kinship"]
    assert "grace_days = 45  # Set by the board." in in_force().text
    assert Desk("admin").get(action_url("office.add")).status_code == 200
    assert Desk("admin").get(first).status_code == 200


def shipped(*replacements):
    """Install the default policy of version 0.1.0, with each (old, new) text replaced."""
    text = Path(__file__).with_name("first_release_default.toml").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return installed_with(text)


def test_wording_left_as_the_first_release_shipped_it_becomes_the_new_default():
    default = policy.parse(in_force().text)
    shipped()

    assert installing.upgrade().without_spanish == []

    upgraded = policy.parse(in_force().text)
    for section in ("agency", "notices", "notice_sentences"):
        assert upgraded[section] == default[section]
    assert upgraded["reviews"].reasons == default["reviews"].reasons
    assert upgraded["reviews"].statuses == default["reviews"].statuses
    assert upgraded["reviews"].programmes["guardianship"].name["es"] == "Tutela"
    assert in_force().text.count("\n\n{contact}\n\n") == 60  # Still written as several lines.
    assert installing.upgrade().changed == []


def test_init_keeps_an_agencys_own_english_and_says_that_it_has_no_spanish(processes):
    shipped(
        ("To have them start again", "You may appeal. To have them start again"),
        ("Your {programme} agreement {reference} has expired", "{reference} is over"),
        ('"Adoption"', '"Adoption was finalized"'),
    )

    said = processes.run("init").stdout.partition("has no Spanish")[2]

    own = ["notices.wording.suspended", "notices.wording.expired"]
    own.append("reviews.reasons.terminated.adoption")
    assert set(re.findall(r"^  (\S+)$", said, re.MULTILINE)) == set(own)
    upgraded = policy.parse(in_force().text)
    wording = upgraded["notices"].wording
    assert "You may appeal." in wording["suspended"].body["en"]
    assert wording["expired"].subject["en"] == "{reference} is over"
    assert upgraded["reviews"].reasons["terminated"]["adoption"]["en"] == "Adoption was finalized"
    for kind, texts in wording.items():
        has_spanish = kind not in ("suspended", "expired")
        assert ("es" in texts.subject) == ("es" in texts.body) == has_spanish
    assert "lack one of your languages: Suspension; Agreement expired." in Desk("admin").read("/")


@pytest.mark.parametrize("layout", ["body.en = %s\nbody.ko = %s", "body = {en = %s, ko = %s}"])
def test_an_agencys_own_wording_and_its_order_of_languages_survive_the_upgrade(layout):
    text, own = shipped().text, "직접 쓴 글 {renewal_due}"
    english = policy.read_toml(text)["notices"]["wording"]["continued"]["body"]["en"]
    found = re.search(r'(?s)wording\.continued\].*?(body\.en.*?body\.ko = """.*?""")', text)
    shipped((found[1], layout % (json.dumps(english), json.dumps(own))))

    installing.upgrade()

    now = policy.parse(in_force().text)["notices"].wording["continued"].body
    assert (next(iter(now)), set(now)) == ("en", {"en", "ko", "es"})
    assert "{next_renewal}" in now["en"]
    assert now["ko"] == own


def test_an_agency_that_writes_no_english_is_not_given_spanish():
    shipped(('["en", "ko"]', '["ko"]'))
    installing.upgrade()
    assert AccessContext.of(HOST).policy.agency.languages == ["ko"]


def test_a_later_upgrade_does_not_bring_back_spanish_that_was_taken_out():
    installed_with(in_force().text.replace(', "es"]', "]").replace(', es = "Tutela"', ""))
    older()
    installing.upgrade()
    assert not re.search('"es"|Tutela', in_force().text)
