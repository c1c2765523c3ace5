import sys
from argparse import ArgumentParser
from typing import Any

from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.exports import record_export
from workbench.imports.importer import IMPORTERS
from workbench.runtime import command
from workbench.tables import csv_chunks


class Command(command.Command):
    help = "Print CSV in the columns that import reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(IMPORTERS))
        parser.add_argument(
            "--bom",
            action="store_true",
            help="begin with the mark that Excel needs to read accents",
        )

    def handle(self, *, kind: str, bom: bool, **options: Any) -> None:
        importer = IMPORTERS[kind]
        record_export(HOST, what=kind)
        header = [column.name for column in importer.columns]
        sys.stdout.buffer.writelines(
            csv_chunks(header, importer.export(AccessContext.of(HOST)), bom=bom)
        )
        sys.stdout.flush()
