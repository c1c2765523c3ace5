from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.matrix import Try, action, page, public, without_form
from tests.support import cast, make
from tests.support.cast import ADMINISTRATORS, EVERYONE, READERS
from tests.support.desk import Desk
from workbench.imports.models import Upload
from workbench.imports.tasks import process
from workbench.journal.models import Entry

public("healthz", "invitation", "account_login", "account_inactive")
without_form("install", "refused", "export", "import.report")
without_form("import.offices", "import.staff", "import.agreements")
without_form("account.accept", "account.appoint")
without_form("account.sign_in", "account.sign_out")


def with_a_notice(name, *arguments):
    def set_up():
        make.notice()
        make.submitted()
        return reverse(name, args=arguments)

    return set_up


for name in ("home", "trend", "journal", "imports", "gate", "account_logout"):
    page(name, open_to=EVERYONE)(with_a_notice(name))
page("export", open_to=EVERYONE)(with_a_notice("export", "agreements"))


@page("entry", open_to=READERS)
def entry():
    make.notice()
    return reverse("entry", args=[Entry.objects.get(action="review.approve").pk])


def offices_file():
    return SimpleUploadedFile("offices.csv", b"code,name,level,parent\nELM,Elm,county,R-N\n")


def checked_upload():
    Desk("admin").do("import.upload", kind="offices", file=offices_file())
    process(Upload.objects.get())
    return Upload.objects.get()


page("upload", open_to={"admin"})(lambda: checked_upload().get_absolute_url())
action("import.confirm", allowed={"admin"})(lambda: Try(checked_upload()))


@action("import.upload", allowed=ADMINISTRATORS)
def upload():
    return Try(None, {"kind": "offices", "file": offices_file()})


@action("account.password", allowed={"caseworker"}, during_pause=True)
def password():
    answers = {
        "current": cast.PASSWORD,
        "password": "another long one",
        "again": "another long one",
    }
    return Try(cast.person("caseworker"), answers)
