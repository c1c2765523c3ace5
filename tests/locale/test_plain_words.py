"""A page that staff use daily keeps the machine's words and ids under Technical details."""

import html
import re
from html.parser import HTMLParser

import pytest

from tests import matrix
from tests.support import make
from tests.support.desk import Desk
from workbench.ui.history.labels import FACTS

matrix.load()

pytestmark = pytest.mark.usefixtures("agency")

WORD = re.compile(
    r"""\b(
        (epoch|fence|leg|digest|pin|proof|tombstone|quarantine|ledger|host|intent|noncommit|uuid)s?
        | fenced | pinned | quarantined | admitted | bound | audited | capability | capabilities
        | (?-i:MAC)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A UUID, or a digest of 12 or more digits that is not just a number.
ID = re.compile(r"\b([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{12,})\b", re.I)
TAB_LINK = re.compile(r'<a id="tab-\d+" href="([^"]+)"')

# The pages and actions that are for engineers, by the start of their names.
NOT_DAILY = (
    # These edit the policy's text, which names every action by its code.
    *("policy.propose", "policy.revise"),
    # An auditor compares a seal's digests with a saved copy.
    "seal",
    # A partner's engineers quote their keys and requests as the API spells them.
    *("client", "served_command"),
)
# On these, somebody has to copy or compare an id, so only the words are checked.
SHOWS_IDS = (
    # The old system and its partners know a payment or reservation by their own id for it.
    *("older", "hold"),
    # A cutover names the builds that are running.
    *("cutover", "release"),
    # The invitation's link holds its token.
    "account.invite",
)


class VisibleTexts(HTMLParser):
    """Gathers a page's texts, except scripts, Technical details and the policy's own text."""

    UNSEEN = {("script", None), ("details", "technical"), ("pre", "source")}

    def __init__(self, markup):
        super().__init__()
        self.found, self.skipping = set(), []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attrs):
        if (tag, dict(attrs).get("class")) in self.UNSEEN or tag in self.skipping:
            self.skipping.append(tag)

    def handle_endtag(self, tag):
        if self.skipping[-1:] == [tag]:
            self.skipping.pop()

    def handle_data(self, data):
        if not self.skipping:
            self.found.add(" ".join(data.split()))


def daily(names):
    return [name for name in sorted(names) if not name.startswith(NOT_DAILY)]


def machine_talk(markup, name=""):
    """Return each visible text that has a machine word or an id."""
    patterns = [WORD] if name.startswith(SHOWS_IDS) else [WORD, ID]
    texts = VisibleTexts(markup).found
    return sorted(text for text in texts if any(each.search(text) for each in patterns))


@pytest.mark.parametrize("name", daily(matrix.PAGES))
def test_a_page_and_its_tabs_speak_plainly_to_every_reader(name):
    set_up, open_to = matrix.PAGES[name]
    url, desks = set_up(), [Desk(username, journaled=False) for username in sorted(open_to)]
    first = desks[0].get(url)
    if first["Content-Type"].startswith("text/html"):
        tabs = map(html.unescape, TAB_LINK.findall(first.text))
        pages = [desks[0].get(first.wsgi_request.path + tab) for tab in tabs]
        pages += [desk.get(url) for desk in desks[1:]]
        assert machine_talk("".join(page.text for page in [first, *pages]), name) == []


@pytest.mark.parametrize("code", daily(matrix.ACTIONS))
def test_an_actions_form_and_result_speak_plainly(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt, desk = set_up(), Desk(min(allowed))
    form = desk.open(code, attempt.subject, rows=attempt.rows)
    result = desk.get(form.send(**attempt.answers).url, follow=True)
    assert machine_talk(form.page.text + result.text, name=code) == []


def test_the_facts_in_a_timeline_have_plain_labels():
    labels = [str(fact.label) for fact in FACTS.values() if not fact.is_technical]
    assert machine_talk("<br>".join(labels)) == []


@pytest.mark.parametrize(
    "talk", ["at epoch 1", "Fenced", "0d9af1c2-7be4-4c55-9a10-3f6e2b8c7d41", "9f86d081884c"]
)
def test_the_walk_finds_machine_talk_unless_it_is_under_technical_details(talk):
    page = Desk("supervisor").get(make.submitted()).text
    folded = f'<details class="technical"><details></details>{talk}</details>'

    assert machine_talk(page.replace("</h1>", f"</h1><code>{talk}</code>")) == [talk]
    assert machine_talk(page.replace("</h1>", f"</h1>{folded}")) == []
