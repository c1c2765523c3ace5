"""The manual's links lead somewhere, and it names every page, image, command and setting."""

import re
import runpy

import pytest
from django.core.management import get_commands

from tests.support.processes import ROOT
from workbench.config import providers
from workbench.runtime.cli import USAGE

INDEX = ROOT / "docs/README.md"
COMMANDS, SETTINGS = ROOT / "docs/reference/commands.md", ROOT / "docs/reference/settings.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "samples/README.md", *MANUAL]
NOT_TYPED = {"finish_restore", "process_upload"}


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_index_links_every_page():
    assert set(MANUAL) - {path for path, _anchor in links(INDEX)} == {INDEX}


def test_the_script_takes_every_image_that_is_shown_and_no_other():
    table = runpy.run_path(ROOT / "scripts/screenshots.py")["SCREENSHOTS"]
    taken = {ROOT / f"docs/images/{name}.png" for name, _user, _steps in table}
    shown = {path for page in PAGES for path, _anchor in links(page) if path.suffix == ".png"}
    assert shown == taken
    assert set((ROOT / "docs/images").iterdir()) <= taken


def test_every_command_is_in_the_usage_and_the_manual():
    ours = {name for name, app in get_commands().items() if app == "workbench.runtime"} - NOT_TYPED
    assert ours - set(re.findall(r"^  (\w+)", USAGE, re.MULTILINE)) == set()
    assert ours - set(re.findall(r"`(\w+)", COMMANDS.read_text())) == set()


def test_the_settings_reference_names_every_variable_and_no_other():
    names = r"\b(?:WORKBENCH_(?!WEBHOOK_)[A-Z_]*[A-Z]|DATABASE_URL|EMAIL_URL|XDG_\w+)\b"
    read = {*providers.PAYER_VARIABLES, *providers.OIDC_VARIABLES}
    for package in ("workbench", "deliveries", "reviews", "cutover"):
        for source in (ROOT / package).rglob("*.py"):
            read.update(re.findall(names, source.read_text()))
    assert read == set(re.findall(names, SETTINGS.read_text()))
