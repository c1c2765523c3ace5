"""A statement is kept, and what it found never is."""

import pytest
from django.db.models import F

from reviews.agreements.models import Agreement
from tests.support import cast, make
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.models import Case
from workbench.authority.refusals import NotFound
from workbench.database import compiled

pytestmark = pytest.mark.usefixtures("agency")


@pytest.mark.parametrize("once", [compiled.lookup, compiled.query])
def test_a_compiled_statement_finds_what_its_queryset_does(once):
    def build(ids):
        rows = Agreement.objects.filter(pk__in=ids).select_related("case__owner").order_by("pk")
        return rows.annotate(doubled=F("monthly_amount") * 2)

    def facts(rows):
        return [(a.pk, a.start_date, a.doubled, a.case.owner.name, a._state.adding) for a in rows]

    statement = once(lambda: build(compiled.GivenIds("ids")))
    assert statement().models(ids=[]) == []
    ids = [agreement.pk for agreement in make.agreements(3)][1:]

    assert facts(statement().models(ids=ids)) == facts(build(ids))
    assert len(facts(build(ids))) == 2


def test_a_statement_cannot_keep_what_was_read_while_it_was_built():
    statement = compiled.lookup(lambda: Case.objects.filter(pk__gt=Case.objects.count()))

    with pytest.raises(RuntimeError, match="stale"):
        statement()


def test_loading_a_record_follows_each_change_in_who_may_see_it():
    (agreement,) = make.agreements(1)

    def load(username):
        return Agreement.load(AccessContext.of(Actor.of(cast.person(username))), agreement.pk)

    assert load("supervisor") == load("supervisor2") == agreement
    make.restrict(agreement, to=["caseworker", "supervisor2"])

    assert load("supervisor2") == agreement
    with pytest.raises(NotFound):
        load("supervisor")
