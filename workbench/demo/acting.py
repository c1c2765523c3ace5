"""Doing things as the demo's people would, through the same actions as their pages."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.utils.datastructures import MultiValueDict

from deliveries.ledger.models import Channel
from deliveries.sending import channels
from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST, Actor
from workbench.authority.forms import Outcome
from workbench.authority.models import Person, Subject
from workbench.authority.perform import Submission, perform
from workbench.authority.transaction import authority
from workbench.imports.importer import IMPORTERS, Options
from workbench.imports.loading import Progress, Summary, import_file
from workbench.tables import csv_chunks
from workbench.ui.offers import offer


def person(username: str) -> Person:
    return Person.objects.get(username=username)


def act(
    who: Person,
    code: str,
    subject: Subject | None = None,
    /,
    **answers: Any,
) -> Outcome:
    """Open the action's form, fill it in and send it, with any `files` as its attachments."""
    actor = Actor.of(who)
    access = AccessContext.of(actor)
    offered = offer(access, code, subject and subject.load(access, subject.pk))
    if offered.refusal:
        raise offered.refusal
    token = capabilities.issue(access, offered.action, offered.subject)
    uploads = MultiValueDict({"attachments": answers.pop("files", [])})
    data = {name: each if isinstance(each, list) else str(each) for name, each in answers.items()}
    subject_id = subject.pk if subject else capabilities.AGENCY
    return perform(Submission(actor, offered.action, subject_id, token, data, uploads))


def install_live(medium: str) -> None:
    """Make a channel live with no rehearsal, as part of installing an agency that is made up."""
    with authority("install", actor=HOST) as current:
        channel, reason = Channel.objects.get(name=medium), "The demo reaches nobody real."
        channels.set_mode(channel, is_live=True, proof=current.prove(), reason=reason)


def import_rows(
    kind: str,
    rows: Iterable[Mapping[str, Any]],
    options: Options,
    progress: Progress = lambda done, total: None,
) -> Summary:
    names = [column.name for column in IMPORTERS[kind].columns]
    with NamedTemporaryFile() as file:
        file.writelines(csv_chunks(names, ([r.get(n) for n in names] for r in rows), bom=False))
        file.flush()
        return import_file(kind, Path(file.name), options, actor=HOST, progress=progress)
