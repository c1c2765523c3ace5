"""Every fault of a row is listed in one round, and each mistake only once."""

import pytest

from deliveries.recipients.models import Death, Recipient
from tests.support import make
from tests.support.files import OPTIONS, sample
from workbench.demo.acting import import_rows
from workbench.imports.importer import IMPORTERS
from workbench.tables import BadFile

pytestmark = pytest.mark.usefixtures("staffed")

GOOD = {
    "agreements": sample("agreements")[0],
    "staff": sample("staff")[0] | {"username": "new", "email": "new@example.org"},
    "offices": {"code": "ELM", "name": "Elm County", "level": "county", "parent": "R-N"},
}


def faulty_columns(kind, row):
    with pytest.raises(BadFile) as refusal:
        import_rows(kind, [row], OPTIONS)
    return sorted(problem.column for problem in refusal.value.problems)


@pytest.mark.parametrize(
    ("kind", "faults"),
    [
        (
            "agreements",
            {
                "subject": "",
                "programme": "guardianshop",
                "office": "OAK",
                "caseworker": "nobody",
                "status": "alive",
                "start_date": "soon",
                "monthly_amount": "(5.00)",
                "address": "not an address",
                "consent": "perhaps",
                "language": "xx",
                "restricted_to": "nobody",
            },
        ),
        (
            "agreements",
            {
                "reference": "",
                "caseworker": "cedar.worker",
                "status_since": "2199-01-01",
                "status_reason": "adoption",
                "paper_due": "2020-01-01",
                "renewal_due": "",
                "channel": "pigeon",
            },
        ),
        ("agreements", {"per_diem_from": "2020-01-01"}),
        ("staff", {"username": "a b", "name": "", "email": "x", "role": "boss", "office": "OAK"}),
        ("offices", {"name": "", "level": "town", "parent": "OAK"}),
        ("claims", {"recipient": "nobody", "date": "2199-01-01", "kind": "pigeon"}),
    ],
)
def test_all_of_a_rows_faults_are_listed_together(kind, faults):
    assert faulty_columns(kind, GOOD.get(kind, {}) | faults) == sorted(faults)


@pytest.mark.parametrize("kind", GOOD)
def test_an_unreadable_cell_is_not_blamed_on_the_cells_that_depend_on_it(kind):
    for column in IMPORTERS[kind].columns:
        assert faulty_columns(kind, GOOD[kind] | {column.name: "#REF!"}) == [column.name]


def test_a_pending_agreement_starts_within_a_year_as_on_the_form():
    pending = GOOD["agreements"] | {"status": "pending", "paper_due": "", "renewal_due": ""}
    assert faulty_columns("agreements", pending | {"start_date": make.day(370)}) == ["start_date"]
    assert import_rows("agreements", [pending | {"start_date": make.day(360)}], OPTIONS).new == 1


def test_a_caregiver_who_has_died_is_given_no_new_agreement_as_on_the_form():
    import_rows("agreements", [GOOD["agreements"]], OPTIONS)
    with make.past_the_guards():
        Recipient.objects.update(death=Death.ESTATE)
    assert import_rows("agreements", [GOOD["agreements"]], OPTIONS).unchanged == 1
    sibling = GOOD["agreements"] | {"reference": "S-2", "subject": "Kit Sample"}
    with pytest.raises(BadFile, match=r"column payee_id: .* having died"):
        import_rows("agreements", [sibling], OPTIONS)


def test_every_column_that_differs_from_the_record_is_named():
    import_rows("agreements", [GOOD["agreements"]], OPTIONS)
    changes = {"monthly_amount": "700.00", "subject": "Zoe Other"}
    with pytest.raises(BadFile, match=r"column subject: .* for: subject, monthly_amount"):
        import_rows("agreements", [GOOD["agreements"] | changes], OPTIONS)
