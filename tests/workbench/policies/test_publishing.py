import re

import pytest

from tests.matrix.policies import edited, proposal
from tests.support import cast, make
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.policies import editor
from tests.support.sweep import office
from workbench.authority.models import Gate, PolicyVersion

pytestmark = pytest.mark.usefixtures("agency")


def test_a_proposal_shows_its_difference_and_applies_only_once_published():
    due_in_ten_days = make.review()
    supervisor, admin = Desk("supervisor"), Desk("admin")
    version = proposal()

    assert "- due_soon_days = 30+ due_soon_days = 5" in admin.read(version)
    assert records_in(supervisor.get("/reviews/?tab=soon")) == [due_in_ten_days.pk]
    admin.do("policy.publish", version, reason="Agreed")
    assert records_in(supervisor.get("/reviews/?tab=soon")) == []


def test_a_proposal_cannot_undo_one_that_was_published_after_it_was_written():
    first, second = proposal(), proposal("due_soon_days = 30", "due_soon_days = 7")
    form = Desk("admin2").open("policy.publish", second)
    Desk("admin").do("policy.publish", first, reason="Agreed")

    response = form.send(reason="Mine")

    assert response.status_code == 409
    assert "was published after this one was proposed" in text(response)
    assert Gate.objects.get().policy == first


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("due_soon_days = 30", "due_soon_days = ", "not valid TOML: Invalid value (at line"),
        ("due_soon_days = 30", "due_soon_days = -1", "reviews.due_soon_days"),
        ("due_soon_days = 30", "due_soon_days = 30", "already in force"),
        ('currency = "USD"', 'currency = "EUR"', "currency cannot change"),
        ('"review.approve"', '"review.aprove"', "no action called review.aprove"),
        ('"policy.publish" = { administrator', '"policy.publish" = { auditor', "must keep"),
        ('"cutover.resume" = { release', '"cutover.resume" = { auditor', "might never end"),
        ('"older.approve" = { release', '"older.approve" = { auditor', "might never end"),
        ('"restore.paid" = { finance', '"restore.paid" = { auditor', "might never end"),
    ],
)
def test_an_unusable_policy_is_refused_with_its_cause_and_the_text_kept(old, new, said):
    response = Desk("admin").open("policy.propose").send(text=edited(old, new))

    assert response.status_code == 422
    assert said in text(response)
    assert new.strip() in text(response)
    assert PolicyVersion.objects.count() == 1


@pytest.mark.parametrize(
    "line", ["x = " + "[" * 2000, "x" + ".x" * 1100 + " = 1", "x = " + "9" * 5000], ids=len
)
def test_toml_that_is_too_much_for_its_parser_is_refused_like_any_other(line):
    typed = edited("[agency]", f"[agency]\n{line}")

    assert Desk("admin").open("policy.propose").send(text=typed).status_code == 422


def test_a_key_of_too_many_parts_is_refused_before_it_is_parsed():
    typed = edited("[agency]", "[agency]\nx" + ".x" * 50_000 + " = 1")

    assert "more than 32 parts" in text(Desk("admin").open("policy.propose").send(text=typed))


@pytest.mark.parametrize("closing", ["]", ""])
def test_a_very_long_statement_is_placed_at_its_first_line(closing):
    typed = edited("[agency]", "[agency]") + "\nlong = [\n" + "[1],\n" * 20_000 + closing

    said = text(Desk("admin").open("policy.propose").send(text=typed))

    assert f"Line {line_of('long = [', typed)}," in said


def test_a_fault_among_thousands_of_dotted_keys_names_its_line():
    keys = "".join(f"a.b.k{number} = 1\n" for number in range(10_000))
    typed = edited("[agency]", "[agency]") + "\n[extra]\n" + keys

    said = text(Desk("admin").open("policy.propose").send(text=typed))

    assert f"Line {line_of('[extra]', typed)}," in said


def line_of(words, among):
    return next(n for n, line in enumerate(among.splitlines(), 1) if words in line)


@pytest.mark.parametrize(
    ("old", "new", "at", "said"),
    [
        ("grace_days = 30", "grace_days = ", "grace_days = ", "not valid TOML"),
        ("grace_days = 30", "grace_days = 9999999999", "grace_days = 9", "at most 365"),
        ("grace_days = 30", "grace_days = true", "grace_days = t", "whole number"),
        ("grace_days = 30", "grace_dais = 30", "grace_dais", "no such setting"),
        ("grace_days = 30", "", "[reviews]", "reviews.grace_days: It is missing"),
        ('en = "Your subsidy office"', 'en = " "', 'en = " "', "agency.name.en: It is empty"),
        ("[sweep]", "[sweeps]", "[sweeps]", "unknown section"),
        ('"America/New_York"', '"Mars/Olympus"', "Mars", "must be a time zone"),
        ('"cp1252"', '"base64"', "base64", "not a code page"),
        ('["en", "ko", "es"]', '[\n"en",\n"xx",\n]', "languages = [", "not a language code"),
        ("will get {monthly_amount}", "will get {amount}", "{amount}", "no placeholder"),
        ("programmes.relative-care]", 'programmes."Kin Care"]', "Kin Care", "cannot be used"),
        ("was adopted", "was adop\\u0000ted", "was adop", "cannot be used"),
        ('"review.approve"', '"review.aprove"', "review.aprove", "no action called"),
        ("review_overdue =", "late =", "[reviews.reasons.suspended]", "must stay"),
    ],
)
def test_an_error_names_its_line(old, new, at, said):
    typed = "\r\n\r\n" + edited(old, new)
    page = text(Desk("admin").open("policy.propose").send(text=typed))
    assert re.search(f"Line {line_of(at, typed)}, “[^”]*”: [^“]*{re.escape(said)}", page)


def test_a_text_that_runs_out_is_faulted_where_its_last_value_began():
    typed = edited() + '\n# A comment\nnote = """\nnever closed\n'
    page = text(Desk("admin").open("policy.propose").send(text=typed))
    assert f"Line {line_of('note = ', typed)}," in page


def test_every_fault_is_told_at_once():
    typed = edited("due_soon_days = 30", "due_soon_days = 0").replace("lapse_months = 3", "")
    page = text(Desk("admin").open("policy.propose").send(text=typed))
    assert "due_soon_days: It must be at least 1" in page
    assert "lapse_months: It is missing" in page


def test_going_back_publishes_the_earlier_text_as_a_new_version():
    admin, first = Desk("admin"), Gate.objects.get().policy
    admin.do("policy.publish", proposal(), reason="Agreed")

    form = admin.open("policy.revise", first)
    form.send(text=editor(form))
    admin.do("policy.publish", PolicyVersion.objects.latest("pk"), reason="A mistake")

    assert Gate.objects.get().policy != first
    assert Gate.objects.get().policy.digest == first.digest
    assert admin.read("/policy/").count("Was in force") == 2


@pytest.mark.parametrize("code", ["policy.withdraw", "policy.revise"])
def test_a_proposal_that_was_withdrawn_or_revised_cannot_be_published(code):
    version, admin = proposal(), Desk("admin")
    form = Desk("admin2").open("policy.publish", version)
    assert version.get_absolute_url() in admin.get("/").text

    admin.do(code, version, reason="Not now", text=edited(new="due_soon_days = 6"))

    assert "was withdrawn" in text(form.send(reason="Agreed"))
    assert version.get_absolute_url() not in admin.get("/").text


def test_a_programme_that_came_into_use_after_the_proposal_stops_its_publication():
    version = proposal("programmes.relative-care]", "programmes.kin-care]")
    form = Desk("admin").open("policy.publish", version)
    make.agreement(programme="relative-care")
    assert "Agreements use the program relative-care" in text(form.send(reason="Agreed"))
    assert Gate.objects.get().policy != version


@pytest.mark.parametrize("role", ["administrator", "auditor"])
def test_a_proposal_that_gives_its_author_an_action_needs_another_administrator(role):
    also = {"role": "auditor", "office": office("ALDER").pk, "reason": "Agreed"}
    Desk("admin2").do("grant.add", cast.person("admin"), **also)
    version = proposal('"payment.release" = {', f'"payment.release" = {{ {role} = "county",')

    refused = Desk("admin").get(action_url("policy.publish", version))

    assert refused.status_code == 403
    assert "gives you payment.release, so another administrator" in text(refused)
    Desk("admin2").do("policy.publish", version, reason="Agreed")


def test_an_administrator_alone_can_widen_others_and_take_back_a_default():
    for change in [
        ('"payment.release" = {', '"payment.release" = { auditor = "county",'),
        ('"grant.add" =', '# "grant.add" ='),
        ('# "grant.add" =', '"grant.add" ='),
    ]:
        Desk("admin").do("policy.publish", proposal(*change), reason="Agreed")
    Desk("admin").open("grant.add", cast.person("supervisor"))
