"""What the preview and the dry run say about how a file was read."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from xlsxwriter import Workbook

from tests.support.desk import Desk
from workbench.authority.models import Office
from workbench.imports.models import Upload
from workbench.imports.tasks import process

pytestmark = pytest.mark.usefixtures("agency")

NAME = "Doña Ana County, José"
OFFICES = f'code,name,level,parent\rELM,"{NAME}",county,R-N\r'
UNREAD = "Sheets with data that were not read: South"


@pytest.fixture
def two_sheets(tmp_path):
    with Workbook(tmp_path / "offices.xlsx") as book:
        for name, heading in (("North", "name"), ("South", "title")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["code", heading, "level", "parent"])
            sheet.write_row(1, 0, [name, f"{name} County", "county", "R-N"])
    return tmp_path / "offices.xlsx"


def upload(content, **answers):
    file = SimpleUploadedFile("offices", content)
    Desk("admin").do("import.upload", kind="offices", file=file, **answers)
    return processed()


def processed():
    process(Upload.objects.latest("pk"))
    return Desk("admin").read(Upload.objects.latest("pk"))


def confirmed():
    Desk("admin").do("import.confirm", Upload.objects.latest("pk"))
    return processed()


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_an_upload_is_refused_until_its_encoding_is_chosen_and_then_shows_its_names(encoding):
    refusal = upload(OFFICES.encode(encoding))
    assert "Nothing was imported" in refusal
    assert "encoding" in refusal
    assert NAME in upload(OFFICES.encode(encoding), encoding=encoding)
    confirmed()
    assert Office.objects.get(code="ELM").name == NAME


def test_the_preview_and_the_result_name_a_sheet_that_was_not_read(two_sheets):
    assert UNREAD in upload(two_sheets.read_bytes())
    result = confirmed()
    assert "What was imported" in result
    assert UNREAD in result


def test_the_command_line_takes_an_encoding_and_names_what_it_read(processes, tmp_path, two_sheets):
    path = tmp_path / "Bürolisten (copy 2).csv"
    path.write_bytes(OFFICES.encode("mac_roman"))
    command = ("import", "offices", str(path), "--dry-run")
    assert "--encoding" in processes.run(*command).stderr
    assert "'mac' is not a code page" in processes.run(*command, "--encoding", "mac").stderr
    assert f"Accented names: {NAME}" in processes.run(*command, "--encoding", "macintosh").stdout
    assert UNREAD in processes.run("import", "offices", str(two_sheets)).stdout
