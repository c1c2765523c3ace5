import re

import pytest

from tests.support import cast, make
from tests.support.answers import DONE, STALE, answer
from tests.support.desk import Desk, action_url, records_in, text, token_in
from tests.support.sweep import office
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.people import caseload
from workbench.people.queries import grants_of
from workbench.tables import BadFile

WHY = {"reason": "Reorganized"}

pytestmark = pytest.mark.usefixtures("agency")


def elm(**changes):
    return {"name": "Elm", "code": "ELM", "level": "county", "parent": office("R-N").pk} | changes


def give(username, role, code, by="admin2"):
    Desk(by).do("grant.add", cast.person(username), role=role, office=office(code).pk, **WHY)


def why_not(code, at):
    page = Desk("admin").get(action_url(code, office(at)))
    assert not token_in(page)
    return text(page)


def staff_row(username, role, code):
    details = {"name": cast.name_of(username), "email": f"{username}@example.org"}
    return {"username": username, "role": role, "office": code, **details}


def test_the_tree_has_each_office_under_its_parent_and_only_those_in_reach():
    Desk("admin").do("office.add", **elm())
    for reader, codes in (
        ("admin", ["STATE", "R-N", "ALDER", "BIRCH", "ELM", "R-S", "CEDAR"]),
        ("regional", ["R-N", "ALDER", "BIRCH", "ELM"]),
    ):
        assert records_in(Desk(reader).get("/offices/")) == [office(code).pk for code in codes]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"code": "alder"}, "Alder County has this code"),
        ({"code": "\uff21lder"}, "Alder County has this code"),  # A file reads it as an A.
        ({"level": "regional"}, "higher level"),
        ({"level": "state"}, "valid choice"),
    ],
)
def test_an_office_that_would_break_the_tree_is_refused(change, told):
    form = Desk("admin").open("office.add")
    assert told in text(form.send(**elm(**change)))
    assert answer(form.send(**elm())) == DONE


def test_history_and_prepared_notices_keep_the_name_of_their_day():
    notice = make.notice()
    Desk("admin").do("office.rename", office("ALDER"), name="Riverside", **WHY)

    notice.refresh_from_db()
    assert "Alder County" in notice.body
    assert "Riverside" in make.notice().body
    assert "Caseworker, Alder County" in Desk("supervisor").read(notice.case)


def test_a_rename_does_not_let_an_old_staff_file_undo_a_revocation():
    person = cast.person("caseworker")
    Desk("admin").do("grant.revoke", person, grant=grants_of(person).get().pk, **WHY)
    Desk("admin").do("office.rename", office("ALDER"), name="Riverside", **WHY)
    with pytest.raises(BadFile) as refusal:
        import_rows("staff", [staff_row("caseworker", "caseworker", "ALDER")], Options())
    assert "was taken away" in str(refusal.value.problems)


def test_a_moved_countys_cases_pass_to_its_new_region_at_once():
    give("outsider", "supervisor", "R-S")
    review = make.submitted(make.agreement(caseworker="regional"), by="supervisor2")
    north, south = Desk("regional"), Desk("outsider")
    open_form = north.open("agreement.assign", review.agreement)
    assert south.get(review).status_code == 404

    Desk("admin").do("office.move", office("ALDER"), parent=office("R-S").pk, **WHY)

    assert open_form.send(owner=cast.person("caseworker").pk).status_code == 404
    assert records_in(south.get("/reviews/?tab=unassigned")) == [review.pk]
    assert "moved out of their region" in north.read(north.person)
    assert "Review approved" in south.do("review.approve", review) + south.read(review.agreement)


def test_an_administrator_cannot_move_a_county_into_or_out_of_their_own_reach():
    give("admin", "supervisor", "R-S")
    into = {"parent": office("R-S").pk, **WHY}

    refused = Desk("admin").open("office.move", office("ALDER")).send(**into)

    assert "would change your own access" in text(refused)
    assert "would change your own access" in why_not("office.move", "CEDAR")
    assert answer(Desk("admin2").open("office.move", office("ALDER")).send(**into)) == DONE


def test_an_office_that_is_still_needed_says_why_it_cannot_close():
    make.restrict(make.agreement(), to=["supervisor"])
    give("admin", "auditor", "CEDAR")
    assert "state office cannot be closed" in why_not("office.close", "STATE")
    assert "such as Alder County" in why_not("office.close", "R-N")
    assert "its remaining work" not in Desk("admin").read(office("ALDER"))
    attempt = Desk("admin").open("office.close", office("ALDER")).send(**WHY)
    assert "its remaining work" in text(attempt)
    assert not office("ALDER").is_closed
    make.agreement()
    assert "1 open case" in why_not("office.close", "ALDER")
    assert "your own access" in why_not("office.close", "CEDAR")
    assert "Only a county" in why_not("office.move", "R-N")


def test_closing_revokes_the_grants_that_it_showed_and_keeps_the_ended_cases():
    ended = make.agreement(office="BIRCH", status="terminated", renewal_due="")
    admin, worker = Desk("admin"), Desk("birch.worker")
    early = admin.open("office.close", office("BIRCH"))
    give("finance", "auditor", "BIRCH")
    assert answer(early.send(**WHY)) == STALE

    assert "takes away 2 roles" in text(admin.open("office.close", office("BIRCH")).page)
    admin.do("office.close", office("BIRCH"), **WHY)

    assert worker.get(ended).status_code == 404
    assert "Role taken away" in worker.read(worker.person)
    assert Desk("regional").get(ended).status_code == 200


def test_a_closed_office_takes_no_case_or_staff_until_it_is_reopened():
    agreement, birch, regional = make.agreement(), office("BIRCH"), Desk("regional")
    move = {"office": birch.pk, "owner": regional.person.pk}
    role = {"role": "finance", "office": birch.pk, **WHY}
    transfer = regional.open("agreement.transfer", agreement)
    grant = Desk("admin").open("grant.add", cast.person("finance"))
    Desk("admin").do("office.close", birch, **WHY)

    assert answer(transfer.send(**move)) == answer(grant.send(**role)) == (422, "invalid")
    assert "Birch County is closed" in text(regional.get(action_url("agreement.create", birch)))
    with pytest.raises(BadFile) as cases:
        make.agreement(office="BIRCH", caseworker="regional")
    with pytest.raises(BadFile) as staff:
        import_rows("staff", [staff_row("finance", "finance", "BIRCH")], Options())
    assert all("BIRCH is closed" in str(each.value.problems) for each in (cases, staff))

    Desk("admin").do("office.reopen", birch, **WHY)
    assert answer(transfer.send(**move)) == answer(grant.send(**role)) == DONE
    assert not grants_of(cast.person("birch.worker"))


def test_an_office_with_cases_and_no_supervisor_is_pointed_out():
    make.agreement(office="BIRCH")
    admin = Desk("admin")
    admin.do("person.disable", cast.person("state.lead"), **WHY)
    assert "no supervisor" not in admin.read("/")
    admin.do("person.disable", cast.person("regional"), **WHY)
    assert "1 office has no supervisor" in admin.read("/")
    assert "Birch County No supervisor" in admin.read("/offices/")


def test_an_offices_count_leaves_out_restricted_cases_for_those_not_let_in():
    make.restrict(make.agreements(2)[0], to=["supervisor"])
    for reader, count in (("supervisor", 2), ("caseworker", 1), ("release", 0), ("admin", 1)):
        assert f"Open cases{count}" in Desk(reader).read(office("ALDER"))
    assert "Open cases1" in Desk("regional").read(office("R-N"))


def test_open_cases_are_counted_only_so_far(monkeypatch):
    monkeypatch.setattr(caseload, "MAX_COUNTED", 1)
    make.agreement()
    assert "Open cases1 " in Desk("admin").read(office("STATE"))
    make.agreement()
    assert "Open cases1+" in Desk("admin").read(office("STATE"))
    assert "its remaining work" in why_not("office.close", "ALDER")


def test_two_offices_with_one_name_are_shown_with_their_codes_for_as_long_as_they_share_it():
    make.submitted(make.agreement(renewal_due=make.day(-3)))
    Desk("admin").do("office.add", **elm(name="ALDER county"))
    pages = {
        "state.lead": ["/", "/agreements/", "/recipients/", "/search/?q=child", "/sweeps/"],
        "caseworker": ["/", "/reviews/?tab=all"],
        "admin": ["/people/", "/offices/"],
    }
    shown = {
        (reader, url): Desk(reader).read(url) for reader, urls in pages.items() for url in urls
    }
    bare = [page for page, said in shown.items() if re.search(r"Alder County(?! \(ALDER\))", said)]
    assert bare == []
    assert "Alder County (ALDER)" in shown["state.lead", "/agreements/"]
    assert "ALDER county (ELM)" in shown["state.lead", "/agreements/"]

    Desk("admin").do("office.rename", office("ELM"), name="Elm County", **WHY)
    assert "(ALDER)" not in Desk("state.lead").read("/agreements/")
