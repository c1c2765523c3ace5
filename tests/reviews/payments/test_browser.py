from playwright.sync_api import expect

from tests.support import payments
from tests.support.browser import assert_accessible


def test_a_finance_officer_runs_the_month_without_javascript_and_its_pages_pass_axe(
    processes, window
):
    adjustment = payments.adjustment()
    payments.calculated(2)
    url = processes.serve("web")
    page = window(url, "finance", java_script_enabled=False)

    page.goto("/payments/")
    page.get_by_role("link", name="Release as a batch").click()
    page.get_by_label("Number of payments").fill("2")
    page.get_by_label("Total").fill("1,200.00")
    page.get_by_role("button", name="Release as a batch").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the file").click()
    assert len(download.value.path().read_text().splitlines()) == 3

    checked = window(url, "finance")
    for address in (
        "/payments/",
        page.url,
        adjustment.get_absolute_url(),
        adjustment.payment.get_absolute_url(),
        f"/do/adjustment.propose/{adjustment.pk}/",
    ):
        checked.goto(address)
        assert_accessible(checked)

    page.get_by_role("link", name="Record as paid").click()
    page.get_by_role("button", name="Record as paid").click()
    expect(page.get_by_role("heading", name="The bank has paid this batch")).to_be_visible()
