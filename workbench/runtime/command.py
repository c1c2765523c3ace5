from typing import Any

from django.core.management import BaseCommand, CommandError
from django.core.management.base import CommandParser

from workbench.authority.refusals import Refusal
from workbench.installation import installing
from workbench.runtime.supervision import SupervisionError
from workbench.tables import BadFile


class Command(BaseCommand):
    """This base class fails with one sentence, and refuses a database that is not ready."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    needs_installation = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def execute(self, *args: Any, **options: Any) -> str | None:
        for typed in options.values():
            # Python keeps bytes that it could not decode as lone surrogates.
            if isinstance(typed, str) and any("\ud800" <= each <= "\udfff" for each in typed):
                raise CommandError("An argument is not UTF-8. Check the terminal's encoding.")
        try:
            if self.needs_installation:
                installing.require_ready()
            return super().execute(*args, **options)
        except (Refusal, SupervisionError, BadFile) as error:
            raise CommandError(error) from error

    def run_from_argv(self, argv: list[str]) -> None:
        """Run as Django does, but print an error without the exception's name."""
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
        except CommandError as error:
            raise SystemExit(str(error)) from error
