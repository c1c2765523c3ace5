"""Importing and exporting files, as the host."""

import csv
import io
from datetime import date

from tests.support.processes import ROOT
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.imports.importer import IMPORTERS, Options
from workbench.imports.loading import import_file
from workbench.tables import csv_chunks

SAMPLES = ROOT / "samples"
OPTIONS = Options(payable_from=date(2027, 1, 1))


def load(kind, path=None, **options):
    return import_file(kind, path or SAMPLES / f"{kind}.csv", OPTIONS, actor=HOST, **options)


def exported(kind):
    importer = IMPORTERS[kind]
    names = [column.name for column in importer.columns]
    return b"".join(csv_chunks(names, importer.export(AccessContext.of(HOST)), bom=False)).decode()


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def sample(kind):
    return records((SAMPLES / f"{kind}.csv").read_text(encoding="utf-8"))


def agreement_row(**changes):
    row = {
        "reference": "R-1000",
        "subject": "Ash Vale",
        "programme": "guardianship",
        "office": "ALDER",
        "caseworker": "caseworker",
        "status": "active",
        "start_date": date(2026, 3, 14),
        "monthly_amount": "600.00",
        "renewal_due": date(2027, 3, 14),
        "recipient": "Jo Vale",
        "payee_id": "V-1",
        "address": "jo@example.org",
    }
    return row | changes
