from playwright.sync_api import expect

from reviews.agreements.models import Agreement
from tests.support import make
from tests.support.browser import assert_accessible


def test_a_caseworker_confirms_a_duplicate_and_an_amount_and_again_after_changing_it(
    processes, window
):
    other = make.agreement(subject="Kit Marsh", recipient="Jo Marsh", payee_id="ab-77")
    page = window(processes.serve("web"), "caseworker")
    page.goto("/agreements/new/")
    page.get_by_label("Reference", exact=True).fill("DU-2")
    page.get_by_label("Child or client").fill("Marsh, Kit")
    page.get_by_label("Guardianship").check()
    page.get_by_label("Monthly amount").fill("6125")
    page.get_by_label("Existing caregiver").fill("AB-77")
    create = page.get_by_role("button", name="Create the agreement")
    create.click()

    expect(page.get_by_role("main")).to_contain_text(f"same child and caregiver as {other}")
    assert_accessible(page)
    page.get_by_label("this is not a duplicate").check()
    page.get_by_label("Confirm $6,125.00 a month").check()
    page.get_by_label("Monthly amount").fill("61.25")
    create.click()

    expect(page.get_by_label("Confirm $61.25 a month")).not_to_be_checked()
    expect(page.get_by_label("this is not a duplicate")).to_be_checked()
    page.get_by_label("Monthly amount").fill("612.50")
    create.click()

    expect(page.get_by_role("main")).to_contain_text("DU-2 is created")
    expect(page.get_by_role("link", name=str(other))).to_be_visible()
    assert Agreement.objects.get(status="pending").caregiver == other.caregiver
