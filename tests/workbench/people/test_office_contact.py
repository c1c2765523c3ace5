import pytest

from tests.support.answers import DONE, answer
from tests.support.desk import Desk, text
from tests.support.processes import ROOT
from tests.support.sweep import office
from workbench.authority.actors import HOST
from workbench.authority.models import Office
from workbench.authority.models.people import NO_PHONE
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.imports.loading import import_file
from workbench.journal.models import Entry
from workbench.tables import BadFile

ALDER = {"code": "ALDER", "name": "Alder County", "level": "county", "parent": "R-N"}
ELM = ALDER | {"code": "ELM", "name": "Elm County"}

pytestmark = pytest.mark.usefixtures("agency")


def set_contact(code, **details):
    return Desk("admin").do("office.set_contact", office(code), **details)


def without_a_phone():
    return set(Office.objects.filter(NO_PHONE).values_list("code", flat=True))


def test_an_office_uses_its_regions_details_and_then_the_states():
    assert len(without_a_phone()) == Office.objects.count()
    assert "No phone number" in set_contact("ALDER", hours="Mondays")

    set_contact("R-N", phone="555-0110", hours="Weekdays")
    assert without_a_phone() == {"STATE", "R-S", "CEDAR"}
    set_contact("STATE", phone="555-0100", mailing_address="1 Plaza\r\nCapital")

    assert without_a_phone() == set()
    assert office("ALDER").contact == ("555-0110", "1 Plaza\nCapital", "Weekdays")
    assert office("CEDAR").contact == ("555-0100", "1 Plaza\nCapital", "")
    assert "555-0110 (from an office above)" in Desk("supervisor").read(office("ALDER"))
    set_contact("ALDER", phone="555-0111", hours="Mondays")
    assert office("ALDER").contact == ("555-0111", "1 Plaza\nCapital", "Mondays")


def test_the_form_refuses_a_stand_in_for_a_phone_and_a_change_of_nothing():
    form = Desk("admin").open("office.set_contact", office("ALDER"))
    assert "Enter a phone number" in text(form.send(phone="N/A"))
    assert "You have not changed anything" in text(form.send(phone=""))
    assert answer(form.send(phone="211")) == DONE


def test_a_file_fills_in_what_offices_lack_and_a_repeat_or_an_export_changes_nothing(tmp_path):
    sample, exported = ROOT / "samples/offices.csv", tmp_path / "offices.csv"
    assert import_file("offices", sample, Options(), actor=HOST).new == 6
    assert office("ALDER").phone == "(202) 555-0111"
    set_contact("STATE", mailing_address="1 Plaza\r\nCapital", phone="+1 202 555 0100")
    exported.write_bytes(b"".join(Desk("admin").get("/exports/offices.csv")))
    changes = Entry.objects.filter(action="office.set_contact")
    assert changes.count() == 7

    assert import_file("offices", exported, Options(), actor=HOST).new == 0
    import_rows("offices", [ALDER], Options())

    assert b"Mon-Fri 8:00-4:30" in exported.read_bytes()
    assert changes.count() == 7


def test_a_new_office_gets_the_details_of_all_its_rows():
    rows = [ELM | {"phone": "555-0113", "hours": ""}, ELM | {"phone": "", "hours": "Fridays"}]
    import_rows("offices", rows, Options())
    assert office("ELM").contact == ("555-0113", "", "Fridays")


@pytest.mark.parametrize(
    "phones", [[(ALDER, "555-0199")], [(ELM, "555-0113"), (ELM, "555-0114")], [(ELM, "none")]]
)
def test_a_file_cannot_overwrite_a_phone_or_give_a_stand_in(phones):
    set_contact("ALDER", phone="555-0111")
    with pytest.raises(BadFile) as refusal:
        import_rows("offices", [row | {"phone": phone} for row, phone in phones], Options())
    assert [problem.column for problem in refusal.value.problems] == ["phone"]
