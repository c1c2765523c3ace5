"""An edit that began before someone else's publication does not silently reverse it."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.matrix.policies import edited, proposal
from tests.support.answers import STALE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from workbench.authority.models import PolicyVersion
from workbench.policies.merging import merge_lines

MINE = 'currency = "USD"', 'currency = "USD" # Dollars.'


def publish_five_days():
    Desk("admin2").do("policy.publish", proposal(), reason="Agreed")


def days_in(policy_text):
    return tomllib.loads(policy_text)["reviews"]["due_soon_days"]


@pytest.mark.parametrize("typo", ["", "not = = TOML"])
def test_the_editor_comes_back_with_both_changes(agency, typo):
    form, typed = Desk("admin").open("policy.propose"), edited(*MINE) + typo
    publish_five_days()

    page = form.send(text=typed)

    assert answer(page) == STALE
    (merged,) = filled_in(page)["text"]
    assert merged == edited(*MINE).replace("\r\n", "\n") + typo
    assert days_in(merged.removesuffix(typo)) == 5


def test_a_setting_that_both_changed_is_pointed_out(agency):
    form = Desk("admin").open("policy.propose")
    typed = edited("due_soon_days = 30", "due_soon_days = 7")
    publish_five_days()
    page = form.send(text=typed)
    assert "replace theirs. The policy, as TOMLdue_soon_days = 5" in text(page)
    assert days_in(filled_in(page)["text"][0]) == 7


def test_an_overtaken_proposal_reopens_on_top_of_the_policy_in_force(agency):
    overtaken = proposal(*MINE)
    publish_five_days()
    form = Desk("admin").open("policy.revise", overtaken)
    page = form.desk.read(send_again(form.desk, form.page).url)
    revised = PolicyVersion.objects.latest("pk").text
    assert (days_in(revised), "# Dollars." in revised) == (5, True)
    assert "This undoes" not in page


def test_a_proposal_says_which_publication_it_undoes(agency):
    pasted = edited(*MINE)
    publish_five_days()
    undone = PolicyVersion.objects.latest("pk").pk
    page = Desk("admin").do("policy.propose", text=pasted)
    assert f"This undoes what version {undone} changed: reviews.due_soon_days." in page


@given(st.lists(st.sampled_from(["same", "mine", "theirs", "both"]), max_size=30))
def test_changes_to_different_lines_all_survive_and_mine_wins_the_others(changers):
    def text_of(*who):
        values = (next((w for w in who if each in (w, "both")), "old") for each in changers)
        return "\n".join(f"key{n} = {value}" for n, value in enumerate(values))

    merged = merge_lines(text_of(), mine=text_of("mine"), theirs=text_of("theirs"))
    assert merged.text == text_of("mine", "theirs")
    assert len(merged.dropped) == changers.count("both")


def test_lines_that_were_added_and_removed_are_merged():
    merged = merge_lines("a\nb\nc\nd", mine="a\nmine\nb\nc", theirs="a\nc\ntheirs\nd")
    assert merged == ("a\nmine\nc\ntheirs", [])
