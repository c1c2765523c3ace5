"""Importing and exporting agreements, by the commands that a host would type."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.agency import SEED, run, settle
from benchmarks.results import Result, at_least, at_most
from benchmarks.scale import scaled
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.demo.caseload import AMOUNTS, FAMILY, GIVEN
from workbench.tables import csv_chunks

SIZE = "empty"
ROWS = scaled(100_000, trial=1000)
SAMPLES = Path(__file__).parents[1] / "samples"


def measure() -> Iterator[Result]:
    for kind in ("offices", "staff"):
        run("import", kind, SAMPLES / f"{kind}.csv")
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "agreements.csv")
        write_agreements(path, ROWS)
        command = ("import", "agreements", path, "--payable-from", "2027-01", "--confirm")
        took, _peak = run(*command, "--dry-run")
        yield Result("Check a file", ROWS / took, "rows/s")
        took, peak = run(*command)
        yield at_least("Import", ROWS / took, "rows/s", 5000)
        yield at_most("Import, peak memory", peak, "MB", 1000)
    settle()
    took, peak = run("export", "agreements")
    yield at_least("Export", ROWS / took, "rows/s", 50_000)
    yield at_most("Export, peak memory", peak, "MB", 150)


def write_agreements(path: Path, many: int) -> None:
    """Write rows that each make the most work: a new caregiver and two open reviews."""
    random, today = Random(SEED), AccessContext.of(HOST).today

    def day(first: int, last: int) -> date:
        return today + timedelta(days=random.randint(first, last))

    def row(number: int) -> dict[str, object]:
        office, family = random.choice(["alder", "birch", "cedar"]), random.choice(FAMILY)
        return {
            "reference": f"F-{number:07}",
            "subject": f"{random.choice(GIVEN)} {family}",
            "programme": "guardianship",
            "office": office.upper(),
            "caseworker": f"{office}.worker",
            "status": "active",
            "start_date": day(-3000, -60),
            "monthly_amount": random.choice(AMOUNTS),
            "paper_due": day(-30, 180),
            "renewal_due": day(181, 365),
            "recipient": f"{random.choice(GIVEN)} {family}",
            "payee_id": f"P-{number}",
            "address": f"caregiver{number}@example.org",
            "postal_address": f"{number} Example Road",
            "consent": True,
        }

    rows = (list(row(number).values()) for number in range(many))
    with path.open("wb") as file:
        file.writelines(csv_chunks(list(row(0)), rows, bom=False))
