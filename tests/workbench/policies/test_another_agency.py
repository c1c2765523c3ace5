"""The main path in Seoul, in won, under a programme, a cycle and reasons of the agency's own."""

import csv
import re
from datetime import UTC, date, datetime

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from reviews.payments import jobs
from reviews.payments.models import Batch, Month
from tests.support import make, sweep
from tests.support.desk import Desk, records_in, text
from workbench.authority.models import Gate, PolicyVersion
from workbench.imports.models import Upload
from workbench.imports.tasks import process

# Half past midnight on 1 March in Seoul. It is still February in UTC and in New York.
NOW = datetime(2031, 2, 28, 15, 30, tzinfo=UTC)
PROGRAMME = """
[reviews.programmes.foster-home]
name = { ko = "가정위탁", en = "Foster home" }
paper_months = 4
renewal_months = 24
lowest_amount = 100_000
highest_amount = 900_000

"""
FILE = """\
reference,subject,programme,office,caseworker,status,start_date,monthly_amount,renewal_due,\
recipient,payee_id,channel,address,consent
K-1,아동 가,foster-home,ALDER,caseworker,active,2029-03-01,"450,000",2031-02-28,보호자 가,P1,email,\
one@example.org,yes
K-2,아동 나,foster-home,ALDER,caseworker,active,2031-02-10,"100,000원",2033-02-10,보호자 나,P2,\
email,two@example.org,yes
K-3,아동 다,foster-home,ALDER,caseworker,active,2029-03-01,300000,2031-02-21,보호자 다,P3,email,\
three@example.org,yes
"""


@pytest.fixture(autouse=True)
def seoul(agency):
    with time_machine.travel(NOW):
        make.change_policy(('"USD"', '"KRW"'))  # As `init` would; nobody can change it later.
        own = re.sub(
            r"(?s)\[reviews\.programmes.*?(?=\[reviews\.statuses)",
            PROGRAMME,
            Gate.objects.get().policy.text,
        )
        for old, new in (
            ("America/New_York", "Asia/Seoul"),
            ('["en", "ko", "es"]', '["ko"]'),
            ("cp1252", "cp949"),
            ("grace_days = 30", "grace_days = 7"),
            ("temporarily_absent = {", 'abroad = { ko = "국외 체류" } # '),
        ):
            own = own.replace(old, new)
        admin = Desk("admin")
        admin.do("policy.propose", text=own)
        admin.do("policy.publish", PolicyVersion.objects.latest("pk"), reason="Our own")

        file = SimpleUploadedFile("협약.csv", FILE.encode("cp949"))
        admin.do("import.upload", kind="agreements", file=file, payable_from="2031-02")
        process(Upload.objects.get())
        assert "₩850,000" in admin.read(Upload.objects.get())
        admin.do("import.confirm", Upload.objects.get())
        process(Upload.objects.get())
        yield


def case(reference):
    return Agreement.objects.get(case__reference=reference)


def test_a_review_is_submitted_approved_and_told_in_korean_and_in_whole_won():
    review = make.review(case("K-1"))
    assert review.pk in records_in(Desk("supervisor").get("/reviews/?tab=overdue"))
    findings = {
        "outcome": "continued_with_changes",
        "completed_on": "2031-03-01",
        "effective_on": "2031-03-01",
        "note": "연령 상향",
    }
    form = Desk("caseworker").open("review.submit", review)
    assert "국외 체류" in text(form.page)
    assert form.send(**findings, monthly_amount="500,000.50").status_code == 422
    assert form.send(**findings, monthly_amount="₩500,000").status_code == 302

    Desk("supervisor").do("review.approve", review)

    body = Delivery.objects.get(kind="continued_with_changes").body
    assert "가정위탁 협약 심사를 2031년 3월 1일에" in body
    assert "월 ₩500,000입니다. 바뀌기 전 금액은 월 ₩450,000" in body
    dues = case("K-1").reviews.filter(state="open").values_list("kind", "due_on")
    assert dict(dues) == {"paper": date(2031, 7, 1), "renewal": date(2033, 3, 1)}
    for url in (review, case("K-1"), "/agreements/", "/"):
        assert not re.search(r"\$|000\.00", Desk("supervisor").read(url))


def test_february_is_over_and_is_paid_in_whole_won():
    jobs.catch_up()
    finance = Desk("finance")
    # K-2 ran for 19 of 28 days, which is 67,857.14 won.
    finance.do("batch.release", Month.of(date(2031, 2, 1)), count="3", total="817,857")

    batch = Batch.objects.get()
    file = b"".join(finance.get(f"{batch.get_absolute_url()}file/")).decode("utf-8-sig")
    rows = [(row["amount"], row["currency"]) for row in csv.DictReader(file.splitlines())]
    assert rows == [("450000", "KRW"), ("67857", "KRW"), ("300000", "KRW")]
    assert "₩817,857" in finance.do("batch.disburse", batch, reference="이체 1")
    for url in ("/exports/agreements.csv", "/agreements/?export=csv", "/payments/?export=csv"):
        assert b"000.00" not in b"".join(finance.get(url))


def test_the_sweep_suspends_by_seouls_date_and_the_agencys_own_grace():
    run = sweep.preview()
    assert run.as_of == date(2031, 3, 1)

    sweep.execute(run, suspend=1)

    assert [sweep.status(case(each))[0] for each in ("K-1", "K-3")] == ["active", "suspended"]
    assert "2031년 3월 1일부터 중지됩니다" in Delivery.objects.get(kind="suspended").body
