import resource
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.utils import translation

from workbench.imports.models import Upload
from workbench.imports.tasks import process
from workbench.runtime import command

MAX_MEMORY = 2 << 30


class Command(command.Command):
    help = "Check or import one upload. The worker runs this; it is not meant to be typed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("upload_id", type=int)
        parser.add_argument("language")

    def handle(self, *, upload_id: int, language: str, **options: Any) -> None:
        allowed = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if allowed == resource.RLIM_INFINITY or allowed > MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, allowed))
        if not (upload := Upload.objects.filter(pk=upload_id).first()):
            raise CommandError(f"There is no upload {upload_id}.")
        if upload.is_busy:
            with translation.override(language):
                process(upload)
