"""Cases that someone may not see make no difference to anything that they are shown.

The walk starts from the URL patterns, so a new page is covered without being named here.
"""

from difflib import unified_diff
from pprint import pformat

import pytest
import time_machine
from django.apps import apps
from django.utils import timezone

from deliveries.ledger.models import Channel
from reviews.agreements.models import Agreement
from reviews.payments import jobs
from reviews.payments.models import Month
from tests import matrix
from tests.matrix import policies
from tests.support import audit, cast, crawl, lifecycle, make, messages, older, payments, stuck
from tests.support.desk import Desk, action_url, records_in
from workbench.authority import hints
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.models import PolicyVersion, Subject
from workbench.demo.acting import act, import_rows
from workbench.imports.importer import Options
from workbench.ui.live.consumers import LiveConsumer

matrix.load()

MARK = "Qzx"
SEARCHES = (MARK, "child")
# Each has every role that their office can give, short of the one that sees every case.
READERS = {
    "in.county": ("ALDER", "caseworker supervisor finance auditor"),
    "in.region": ("R-N", "supervisor"),
    "in.state": ("STATE", "supervisor finance"),
    "operator": ("STATE", "release administrator"),
}
# Release staff must classify every command, whatever its case. These pages must name none.
OPERATORS_TOTALS = ("/commands/older/", "/do/older.", "/cutover/")


@pytest.fixture
def readers(agency):
    staff = [
        {"username": name, "name": name, "email": f"{name}@example.org", "role": role, "office": at}
        for name, (at, roles) in READERS.items()
        for role in roles.split()
    ]
    import_rows("staff", staff, Options())
    with make.past_the_guards():  # The month in which the agency began paying is no secret.
        Month.of(payments.month(-3)).save()
    with time_machine.travel(timezone.now(), tick=False):
        yield {name: Desk(name) for name in READERS}


def casework(word, office, *, paid_in):
    """Cases in every state, with the word in all that is written about them."""
    made = []

    def case(**columns):
        label = f"{word}-{Agreement.objects.count()}"
        names = {"reference": label, "subject": f"Child {label}", "recipient": f"Aunt {label}"}
        contact = {"payee_id": label, "address": f"{label}@example.org", "postal_address": label}
        given = {"payable_from": payments.month(0), **names, **contact, **columns}
        made.append(make.agreement(office=office, **given))
        return made[-1]

    paid = case(payable_from=payments.month(paid_in))
    jobs.catch_up()
    payments.disbursed(paid_in)
    payments.amend(paid, "650.00", payments.month(paid_in))
    stuck.unknown(make.notice(paid, note=word))
    make.submitted(case(renewal_due=make.day(-40), payable_from=payments.month()), note=word)
    audit.do("reinstate", audit.suspended(case(consent="no"), note=word), note=word)
    audit.suspended(case(payee_id="", payable_from=payments.month()), note=word)
    case(status="pending", renewal_due="")
    written_to = case(programme="relative-rate", per_diem_from=make.day(-5))
    messages.written(written_to, by=make.OWNERS[office], subject=word, body=word)
    act(cast.person("state.lead"), "recipient.place_hold", written_to.caregiver, reason=word)
    older.imported(case(payable_from=payments.month()))
    jobs.catch_up()
    return made


def newest_ids():
    models = [model for model in apps.get_models() if issubclass(model, Subject)]
    ids = {model.objects.order_by("-pk").values_list("pk", flat=True).first() for model in models}
    return {pk for pk in ids if isinstance(pk, int)}


def differences(before, after):
    def lines(pages, url):
        return pages.get(url, "").replace("><", ">\n<").splitlines()

    return {
        url: list(unified_diff(lines(before, url), lines(after, url), n=0))[2:8]
        for url in before.keys() | after.keys()
        if before.get(url) != after.get(url)
    }


@pytest.mark.parametrize(
    ("reader", "offices"),
    [
        ("in.county", ["ALDER", "BIRCH"]),
        ("in.region", ["CEDAR"]),
        ("in.state", ["ALDER"]),
        ("operator", ["ALDER"]),
    ],
)
def test_no_page_count_search_or_export_changes_when_hidden_cases_are_added(
    readers, reader, offices
):
    """Those in ALDER are hidden by being restricted, and the others by being out of reach."""
    desk = readers[reader]
    casework("Open", "ALDER", paid_in=-2)
    before, old_ids = crawl.crawl(desk, SEARCHES), newest_ids()
    assert reader == "operator" or "Open-0" in before["/agreements/?tab=all&export=csv"]

    for office in offices:
        for agreement in casework(MARK, office, paid_in=-3):
            if office == "ALDER":
                make.restrict(agreement, to=["supervisor", "finance", "finance2"])

    after = crawl.crawl(desk, SEARCHES)
    totals = OPERATORS_TOTALS if reader == "operator" else ()
    if changed := {u: d for u, d in differences(before, after).items() if not u.startswith(totals)}:
        pytest.fail(pformat(changed, width=200))
    assert [url for url, page in after.items() if MARK in page and MARK not in url] == []
    guessed = [url for pk in newest_ids() - old_ids for url in crawl.by_id(pk)]
    assert [url for url in guessed if MARK in crawl.content(desk, url)] == []
    assert MARK in crawl.content(Desk("auditor"), "/audit/?export=xlsx")


def test_no_count_of_what_a_leaver_leaves_behind_tells_of_a_restricted_case(readers):
    leaver, admin = cast.person("caseworker"), cast.person("admin")
    make.restrict(make.agreement(), to=["supervisor", "caseworker"])
    ordinary = make.agreement()
    act(admin, "person.disable", leaver, reason="Left")

    desk, handover = readers["operator"], "/people/?tab=handover"
    assert "1 case has no caseworker" in desk.read("/")
    assert leaver.pk in records_in(desk.get(handover))

    make.restrict(ordinary, to=["supervisor"])

    assert "no caseworker" not in desk.read("/")
    assert leaver.pk not in records_in(desk.get(handover))


def test_no_total_of_the_whole_agency_changes_when_restricted_cases_are_added(readers):
    make.agreement()
    text = policies.edited("grace_days = 30", "grace_days = 10")
    for old, new in [
        ("temporarily_absent =", "away ="),
        ("paper_months = 6", "paper_months = 4"),
        ('["en", "ko", "es"]', '["ko"]'),
    ]:
        text = text.replace(old, new)
    Desk("admin").do("policy.propose", text=text)
    stuck.rehearsal()
    go_live = action_url("channel.go_live", Channel.objects.get(name="email"))
    urls = (PolicyVersion.objects.latest("pk").get_absolute_url(), go_live, "/cutover/")

    def totals():
        return [readers["operator"].read(url) for url in urls]

    before = totals()
    added = [
        audit.suspended(reason="temporarily_absent"),
        make.submitted(outcome="suspended", reason="temporarily_absent", note="Away").agreement,
        make.agreement(renewal_due=make.day(-40)),
    ]
    assert all(now != then for now, then in zip(totals(), before, strict=True))

    for agreement in added:
        make.restrict(agreement, to=["supervisor"])
    assert totals() == before


def test_no_hint_tells_of_a_hidden_case(readers, monkeypatch):
    restricted, elsewhere = make.agreement(), make.agreement(office="CEDAR")
    make.restrict(restricted, to=cast.READERS)
    sent = []
    monkeypatch.setattr(hints, "send", sent.extend)

    for agreement in (restricted, elsewhere):
        stuck.unknown(make.notice(agreement))
        messages.written(agreement, by=agreement.case.owner.username)
        audit.suspended(lifecycle.fresh(agreement))
        act(cast.person("state.lead"), "recipient.place_hold", agreement.caregiver, reason="Fear")

    def heard_by(username):
        socket = LiveConsumer()
        socket.access = AccessContext.of(Actor.of(cast.person(username)))
        return {hint.topic for hint in sent if socket.may_know(hint)}

    assert heard_by("in.county") == heard_by("in.region") == set()
    assert heard_by("supervisor") >= {"review", "delivery", "message", "agreement", "recipient"}


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_no_tab_search_or_export_of_a_page_names_a_restricted_case(readers, name):
    """With the records that the page's own topic sets up, whatever they are."""
    url = matrix.PAGES[name][0]()
    cases = list(Agreement.objects.select_related("case", "caregiver"))
    for agreement in cases:
        make.restrict(agreement, to=["supervisor"])
    private = {words for a in cases for words in (str(a), a.case.subject, a.caregiver.name)} - {""}

    pages = crawl.crawl(readers["in.state"], SEARCHES, within=url)

    assert [(at, words) for at, page in pages.items() for words in private if words in page] == []
