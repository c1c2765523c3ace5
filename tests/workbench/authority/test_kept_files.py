"""Files that were chosen come back with a refused form, and go with its next try."""

from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.support import make
from tests.support.accounts import with_password
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from workbench.authority.models import KeptFile, KeptPart
from workbench.authority.tasks import tidy
from workbench.files.models import StoredFile
from workbench.forms.fields import MEGABYTE
from workbench.ui import kept_files

LONG = bytes(range(256)) * 12_000


def upload(name="visit.txt", content=b"All is well."):
    return SimpleUploadedFile(name, content)


def stored():
    return {file.name: b"".join(file.chunks()) for file in StoredFile.objects.all()}


@pytest.fixture
def form(agency):
    return Desk("caseworker").open("review.submit", make.review())


def findings(**more):
    return {"outcome": "continued", "completed_on": make.today(), **more}


def invalid(form, files):
    return form.send(**findings(outcome="", attachments=files))


def stale(form, files):
    make.resume(make.pause())
    return form.send(**findings(attachments=files))


def paused(form, files):
    release = make.pause()
    page = form.send(**findings(attachments=files))
    make.resume(release)
    return send_again(form.desk, page)


def signed_out(form, files):
    Session.objects.all().delete()
    sign_in = form.send(**findings(attachments=files)).url
    return with_password("caseworker", at=sign_in, client=form.desk.client).page


def previewed(form, files):
    form.url = reverse("notice_preview", args=["review.submit", form.url.split("/")[-2]])
    return form.send(**findings(attachments=files))


@pytest.mark.parametrize("refuse", [invalid, stale, paused, signed_out, previewed])
def test_files_survive_a_form_that_comes_back(form, refuse):
    page = refuse(form, [upload(), upload("Zoë: scan.pdf", LONG)])
    assert "Zoë: scan.pdf" in text(page)
    assert stored() == {}

    assert answer(send_again(form.desk, page, outcome="continued")) == DONE

    assert stored() == {"visit.txt": b"All is well.", "Zoë: scan.pdf": LONG}
    assert not KeptPart.objects.exists()


def test_a_second_press_gets_the_first_result_although_the_kept_files_are_gone(form):
    page = invalid(form, [upload()])
    first, second = (send_again(form.desk, page, outcome="continued") for _ in range(2))
    assert first.url == second.url
    assert StoredFile.objects.count() == 1


def test_a_file_can_be_unticked_added_or_chosen_again(form):
    page = invalid(form, [upload("a.txt", b"a"), upload("b.txt", b"b"), upload("c.txt", b"c")])
    ticked = filled_in(page)["attachments_kept"][1:]
    chosen = [upload("c.txt", b"c"), upload("d.txt", b"d")]
    send_again(form.desk, page, outcome="continued", attachments_kept=ticked, attachments=chosen)
    assert sorted(StoredFile.objects.values_list("name", flat=True)) == ["b.txt", "c.txt", "d.txt"]


def test_only_a_file_that_is_at_fault_must_be_chosen_again(form):
    page = form.send(**findings(attachments=[upload(), upload("big", bytes(10 * MEGABYTE + 1))]))
    assert "big is larger than 10 MB" in text(page)
    assert answer(send_again(form.desk, page)) == DONE
    assert list(stored()) == ["visit.txt"]


def test_a_new_choice_replaces_the_one_file_of_an_import(agency):
    form = Desk("admin").open("import.upload")
    page = send_again(form.desk, form.send(file=upload("old.csv")), file=upload("new.csv", b"new"))
    assert answer(send_again(form.desk, page, kind="offices")) == DONE
    assert stored() == {"new.csv": b"new"}


def test_an_import_that_comes_back_after_a_sign_in_does_not_ask_for_its_file(agency):
    form = Desk("admin").open("import.upload")
    Session.objects.all().delete()
    sign_in = form.send(kind="offices", file=upload("offices.csv")).url
    page = with_password("admin", at=sign_in, client=form.desk.client).page
    assert page.context["offer"].form.errors == {}
    assert answer(send_again(form.desk, page)) == DONE


def test_a_file_that_is_no_longer_kept_is_asked_for_and_never_left_out(form):
    page = invalid(form, [upload()])
    tidy(0)
    assert KeptFile.objects.exists()
    KeptFile.objects.update(kept_at=timezone.now() - timedelta(hours=25))
    tidy(0)
    refused = send_again(form.desk, page, outcome="continued")
    assert "visit.txt is no longer kept. Choose it again." in text(refused)


def test_nobody_else_can_send_a_kept_file(form):
    boxes = filled_in(invalid(form, [upload()]))["attachments_kept"]
    other = Desk("supervisor")
    page = other.get(form.url)
    refused = send_again(other, page, **findings(attachments_kept=[*boxes, "x", f"{'0' * 64}:.."]))
    assert "no longer kept" in text(refused)
    assert stored() == {}


@pytest.mark.parametrize(("limit", "most"), [("MOST_BYTES_EACH", 10), ("MOST_FILES_EACH", 1)])
def test_the_oldest_files_make_way_once_a_person_has_too_many(form, monkeypatch, limit, most):
    monkeypatch.setattr(kept_files, limit, most)
    for minutes, content in enumerate([b"one", b"three", b"sixsix"]):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            invalid(form, [upload(content=content)])
    assert [bytes(part.data) for part in KeptPart.objects.all()] == [b"sixsix"]


def test_a_browser_in_which_nobody_has_signed_in_stores_no_large_file_and_is_told_so(form):
    form.desk.client.cookies.clear()
    page = signed_out(form, [upload(content=LONG)])
    assert "choose them again" in text(page)
    assert filled_in(page)["outcome"] == ["continued"]
    assert not KeptFile.objects.exists()
