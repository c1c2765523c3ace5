"""A compiled statement finds what its queryset would, for whoever runs it."""

import html
import re
from pathlib import Path

import pytest
import time_machine
from django.apps import apps
from django.db.models import F, Value
from django.utils import timezone

from reviews.agreements.models import Agreement
from tests.support import cast, crawl, make, payments, stuck
from tests.support.compiled import plain_querysets
from tests.support.desk import Desk
from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST, Actor
from workbench.authority.models import Case, Subject
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.database import compiled

pytestmark = pytest.mark.usefixtures("agency")

# Each role, at each level at which the cast holds it, with and without a restricted case.
READERS = "caseworker supervisor supervisor2 regional state.lead dual finance auditor release admin"


def access_of(username):
    return AccessContext.of(Actor.of(cast.person(username)))


@pytest.fixture
def casework():
    """Return a review that awaits approval, among records in several offices and states."""
    payments.calculated(2)
    stuck.unknown(make.notice())
    make.submitted(make.agreement(office="CEDAR"))
    restricted = make.submitted(make.agreement(renewal_due=make.day(-3)))
    make.restrict(restricted.agreement, to=["caseworker", "supervisor2"])
    return make.submitted()


def links_in(page, label):
    return [
        html.unescape(link)
        for nav in re.findall(rf'<nav [^>]*aria-label="{label}">(.*?)</nav>', page, re.DOTALL)
        for link in re.findall(r'href="([^"]*)"', nav)
    ]


def test_each_role_sees_the_same_pages_with_plain_querysets(casework):
    compared = set()
    with time_machine.travel(timezone.now(), tick=False):
        for desk in map(Desk, READERS.split()):
            pages = {casework.get_absolute_url(): crawl.content(desk, casework.get_absolute_url())}
            for path in links_in(desk.get("/").text, "Sections"):
                pages[path] = crawl.content(desk, path)
                for tab in links_in(pages[path], "Tabs")[1:]:
                    pages[path + tab] = crawl.content(desk, path + tab)
            with plain_querysets():
                for url, page in pages.items():
                    assert crawl.content(desk, url) == page, (desk.person.username, url)
            compared |= set(pages)

    assert {"/reviews/?tab=passed_up", "/deliveries/?tab=attention"} <= compared


def test_each_role_loads_just_the_records_that_are_visible_to_it(casework):
    def loads(model, access, pk):
        try:
            return model.load(access, pk).pk == pk
        except NotFound:
            return False

    subjects = [each for each in apps.get_models() if issubclass(each, Subject)]
    loadable = [m for m in subjects if m.visible_to.__func__ is not Subject.visible_to.__func__]
    for access in [*map(access_of, READERS.split()), AccessContext.of(HOST)]:
        for model in loadable:
            ids = list(model.objects.values_list("pk", flat=True))
            loaded = {pk for pk in [0, *ids] if loads(model, access, pk)}
            assert loaded == {row.pk for row in model.visible_to(access)}, (access.actor, model)


@pytest.mark.parametrize("plan_by_ids", [False, True])
def test_a_statement_gives_the_models_and_annotations_that_its_queryset_does(plan_by_ids):
    def build(ids):
        rows = Agreement.objects.filter(pk__in=ids).select_related("case__owner").order_by("pk")
        return rows.annotate(doubled=F("monthly_amount") * 2, text=Value("100% 'sure' %s"))

    def facts(rows):
        return [(a.pk, a.doubled, a.text, a.case.owner.name, a._state.adding) for a in rows]

    statement = compiled.statement(lambda: build(compiled.Ids("ids")), plan_by_ids=plan_by_ids)
    assert statement().models(ids=[]) == []
    ids = [agreement.pk for agreement in make.agreements(3)][1:]

    assert facts(statement().models(ids=ids)) == facts(build(ids))
    assert len(facts(build(ids))) == 2


@pytest.mark.parametrize("read", [Case.objects.count, lambda: AccessContext.of(HOST).gate.epoch])
def test_a_statement_cannot_keep_what_was_read_while_it_was_built(read):
    statement = compiled.statement(lambda: Case.objects.filter(pk__gt=read()))

    with pytest.raises(RuntimeError, match="stale"):
        statement()


@pytest.mark.parametrize("plan_by_ids", [False, True])
def test_two_people_of_one_shape_share_a_statement_and_each_get_their_own_rows(plan_by_ids):
    built = []

    def build(access):
        built.append(access)
        return Case.visible_to(access).filter(owner=access.person).order_by("pk")

    statement = shapes.statement(build, plan_by_ids=plan_by_ids)
    alder, cedar = make.agreements(2), make.agreements(2, office="CEDAR")
    make.restrict(alder[0], to=["caseworker"])
    make.restrict(cedar[1], to=["cedar.worker"])

    assert statement(access_of("caseworker")).models() == [each.case for each in alder]
    assert statement(access_of("cedar.worker")).models() == [each.case for each in cedar]
    assert len(built) == 1


@pytest.mark.parametrize(
    "personal",
    [
        lambda access: access.person.name,
        lambda access: access.actor,
        lambda access: access.grants[0].office_id,
        lambda access: access.grants[0].offices,
        lambda access: sorted(access.offices_of(access.grants)),
        lambda access: access.covers(1, Role.CASEWORKER),
        lambda access: access.now.date(),
    ],
)
def test_nothing_of_one_persons_can_be_read_while_a_statement_is_built(personal):
    access = access_of("caseworker")
    personal(access)

    with pytest.raises((AttributeError, TypeError)):
        shapes.statement(personal)(access)


def test_loading_a_record_follows_each_change_in_who_may_see_it():
    (agreement,) = make.agreements(1)

    def load(username):
        return Agreement.load(access_of(username), agreement.pk)

    assert load("supervisor") == load("supervisor2") == agreement
    make.restrict(agreement, to=["caseworker", "supervisor2"])

    assert load("supervisor2") == agreement
    with pytest.raises(NotFound):
        load("supervisor")


def test_only_the_compiler_uses_the_private_api_of_the_orm():
    private = re.compile(r"django\.db\.models\.sql|\.query\.\w|get_compiler|resolve_expression\(")
    root = Path(compiled.__file__).parents[2]
    users = {
        path.relative_to(root).as_posix()
        for package in ("workbench", "deliveries", "reviews", "cutover")
        for path in (root / package).rglob("*.py")
        if "migrations" not in path.parts and private.search(path.read_text())
    }

    assert users == {"workbench/database/compiled.py"}
