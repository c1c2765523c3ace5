import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from deliveries.protocol import fingerprints, schemas
from deliveries.protocol.problems import ProblemError
from workbench.runtime import command


class Command(command.Command):
    help = "Print the fingerprint of a command described in a JSON file; see docs/reference/api.md."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="the JSON file, or - for standard input")
        parser.add_argument(
            "--canonical",
            action="store_true",
            help="print the RFC 8785 form instead: for a command, the very bytes that are hashed",
        )

    def handle(self, *, file: str, canonical: bool, **options: Any) -> None:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            data = stream.read(schemas.MAX_BODY_BYTES + 1)
        if len(data) > schemas.MAX_BODY_BYTES:
            raise CommandError(f"{file} is over {schemas.MAX_BODY_BYTES // 1024} KB.")
        try:
            value = schemas.read_json(data.decode(json.detect_encoding(data)).encode())
            if not canonical:
                self.stdout.write(fingerprints.identity_from_json(value).fingerprint())
            elif isinstance(value, dict) and "operation" in value:
                sys.stdout.buffer.write(fingerprints.identity_from_json(value).canonical())
            else:
                sys.stdout.buffer.write(fingerprints.canonical(value))
        except UnicodeDecodeError as error:
            raise CommandError(f"{file} is not UTF-8 or UTF-16 text.") from error
        except ProblemError as refused:
            raise CommandError(f"{file}: {refused}") from refused
