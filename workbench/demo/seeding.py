"""Fills a new demo: a year of history if it is small, and then the work that is waiting today."""

import re
from collections.abc import Iterable
from pathlib import Path
from random import Random

from cutover.releases import journal_check
from deliveries.codes import ChannelName
from reviews.agreements.models import Agreement
from reviews.payments import jobs
from reviews.reminders import tasks as reminders
from reviews.sweep import tasks as sweep
from workbench.authority import policy
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months
from workbench.demo import cutover, routine, waiting, year
from workbench.demo.acting import import_rows, install_live
from workbench.demo.calendar import TIME_ZONE, morning_of, play_now, today
from workbench.demo.caseload import CAST, SIZES, Caseload, Size
from workbench.demo.mailbox import PostOffice
from workbench.demo.sending import demo_mail
from workbench.imports.importer import Options
from workbench.imports.loading import Progress
from workbench.installation import installing
from workbench.people import invitations
from workbench.seals import sealing

AGENCY_NAME = (
    '{ en = "Example State Family Services", ko = "예시 주 가족 지원국", '
    'es = "Servicios para Familias del Estado de Ejemplo" }'
)
# A larger demo starts serving at once, and its worker calculates the months meanwhile.
MOST_AGREEMENTS = 2000
# Finishing a cutover verifies the whole journal, which would hold up a larger demo for minutes.
MOST_ENTRIES = 2_000_000


def seed(size: Size, *, hashed_password: str, maildir: Path, progress: Progress) -> None:
    """Install a demo in an empty database, and fill it."""
    if size != SIZES["small"]:
        _install()
        import_caseload(size, seed=1, progress=progress)
        add_casework(seed=1, hashed_password=hashed_password)
        return
    caseload = Caseload(size, today=today(), seed=1)
    with morning_of(year.first_day()):
        _install()
        _import_staff(caseload)
        _open_for_work([each["username"] for each in caseload.staff()], hashed_password)
    with demo_mail(PostOffice(maildir)) as mail:
        year.play(caseload, mail)
        _leave_work_waiting()


def import_caseload(size: Size, *, seed: int, progress: Progress) -> None:
    caseload = Caseload(size, today=today(), seed=seed)
    _import_staff(caseload)
    # Names are drawn from short lists, so some families look like duplicates.
    options = Options(payable_from=add_months(today().replace(day=1), -2), confirmed=True)
    progress(0, size.agreements)
    import_rows("agreements", caseload.agreements(), options, progress)


def add_casework(*, seed: int, hashed_password: str) -> None:
    """Give a caseload that was imported today a little work that is done, and more that waits."""
    _open_for_work([username for username, *_ in CAST], hashed_password)
    play_now(*waiting.review_queues(Random(seed)))
    if Agreement.objects.count() <= MOST_AGREEMENTS:
        jobs.catch_up()
        play_now(routine.pay(add_months(today().replace(day=1), -2)))
    if journal_check.last_entry() <= MOST_ENTRIES:
        play_now(cutover.move_the_database())
    _leave_work_waiting()


def _install() -> None:
    text = policy.default_text(time_zone=TIME_ZONE, currency="USD")
    text = re.sub(r"(?m)^name = .*$", f"name = {AGENCY_NAME}", text, count=1)
    installing.install(text, is_demo=True)


def _import_staff(caseload: Caseload) -> None:
    import_rows("offices", caseload.offices(), Options())
    import_rows("staff", caseload.staff(), Options())


def _open_for_work(usernames: Iterable[str], hashed_password: str) -> None:
    for username in usernames:
        invitations.accept(invitations.invite(username), hashed_password=hashed_password)
    for channel in (ChannelName.EMAIL, ChannelName.LETTER):
        install_live(channel)


def _leave_work_waiting() -> None:
    waiting.letters()
    waiting.for_supervisors()
    waiting.messages()
    waiting.new_hire()
    reminders.tick()
    sweep.tick()
    if Agreement.objects.count() <= MOST_AGREEMENTS:
        waiting.adjustments()
    waiting.payments_from_the_old_system()
    cutover.plan_upgrades()
    sealing.seal(HOST)
