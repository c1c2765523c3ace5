"""Take the manual's screenshots from a throwaway demo."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Error, Page, sync_playwright

FIRST_ROW = "(the first link in the page's table)"

# Each line gives the file's name, the demo user, and the steps that reach the page. A step is a
# path to open, FIRST_ROW, the text of a control or row to click, or a (label, text) to type.
# The lines share one demo and run in order, so a line that changes something belongs at the end.
SCREENSHOTS = [
    # The README
    ("review", "supervisor", ["/reviews/?sort=-due", "Continued with changes"]),
    # The caseworker's guide
    ("caseworker-reviews", "caseworker", ["/reviews/"]),
    ("caseworker-findings", "caseworker", ["/reviews/", FIRST_ROW]),
    # The supervisor's guide
    ("supervisor-approval", "supervisor", ["/reviews/", FIRST_ROW]),
    ("supervisor-sweep", "regional", ["/sweeps/", "Preview a sweep of", "Preview a sweep"]),
    # The finance guide
    ("finance-month", "finance", ["/payments/"]),
    ("finance-release", "finance", ["/payments/", "Release as a batch"]),
    ("finance-adjustment", "finance", ["/payments/", "Adjustments", FIRST_ROW]),
    # The auditor's guide
    ("auditor-why", "auditor", ["/audit/?action=agreement.suspend", FIRST_ROW, "ALD-", "Why did"]),
    ("auditor-history", "auditor", ["/audit/?person=supervisor2"]),
    # The administrator's guide
    ("administrator-person", "admin", ["/people/", FIRST_ROW]),
    ("administrator-wording", "admin", ["/policy/wording/suspended/"]),
    # The release guide
    ("release-cutover", "release", ["/cutover/"]),
    ("release-finished", "release", ["/cutover/", "Release 1"]),
]

ROOT = Path(__file__).parents[1]
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
CLICKABLE = "a:visible, button:visible, summary:visible, label:visible"
Step = str | tuple[str, str]


@contextmanager
def running_demo() -> Iterator[tuple[str, str]]:
    """Serve a new demo, and yield its address and password."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"WORKBENCH_DATA": folder}
        environment.pop("DATABASE_URL", None)
        command = [sys.executable, "-m", "workbench", "demo", "--port", str(port)]
        details_file = Path(folder, "demo.json")
        with subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL
        ) as demo:
            try:
                while not details_file.exists():
                    if demo.poll() is not None:
                        sys.exit("The demo did not start.")
                    time.sleep(0.2)
                details = json.loads(details_file.read_text())
                yield details["url"], details["password"]
            finally:
                demo.terminate()


def sign_in(browser: Browser, url: str, username: str, password: str) -> Page:
    page = browser.new_page(base_url=url, locale="en-US", viewport={"width": 1280, "height": 860})
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("/")
    return page


def take_step(page: Page, step: Step) -> None:
    main = page.get_by_role("main")
    if isinstance(step, tuple):
        label, text = step
        main.get_by_label(label).first.fill(text)
    elif step.startswith("/"):
        response = page.goto(step)
        if response and not response.ok:
            raise Error(f"{step} answered {response.status}.")
    elif step == FIRST_ROW:
        main.locator("tbody a").first.click()
    else:
        # The page's own controls come before the menu's, which can have the same words.
        matches = [
            main.locator(CLICKABLE, has_text=step),
            page.locator(CLICKABLE, has_text=step),
            main.locator("tbody tr", has_text=step).locator("a"),
        ]
        next((each for each in matches if each.count()), matches[0]).first.click()
    page.wait_for_load_state("networkidle")


def save_screenshot(page: Page, path: Path) -> None:
    """Save what the window shows in 256 colors, which takes a third of the space."""
    page.mouse.move(0, 0)
    image = Image.open(BytesIO(page.screenshot(animations="disabled")))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="take only those whose names start with these")
    parser.add_argument("--into", type=Path, default=ROOT / "docs/images", help="another folder")
    options = parser.parse_args()
    wanted = [line for line in SCREENSHOTS if line[0].startswith(tuple(options.names) or "")]
    if not wanted:
        parser.error("No screenshot has such a name.")
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        parser.error("Chromium is not on PATH. scripts/setup --dev installs it.")

    failures = []
    with running_demo() as (url, password), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-lcd-text"])
        usernames = {username for _name, username, _steps in wanted}
        pages = {username: sign_in(browser, url, username, password) for username in usernames}
        for name, username, steps in wanted:
            page, path = pages[username], options.into / f"{name}.png"
            try:
                for step in ["/", *steps]:
                    take_step(page, step)
            except Error as error:
                failures.append(f"{name}, at {step!r}: {error.message}")
                continue
            save_screenshot(page, path)
            print(path)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
