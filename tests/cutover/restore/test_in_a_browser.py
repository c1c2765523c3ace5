from playwright.sync_api import expect

from tests.support import holds, make, payments
from tests.support.browser import assert_accessible
from tests.support.restores import paid, reopen, restored, table


def test_finance_reconciles_without_javascript_and_its_pages_pass_axe(processes, window):
    listed, ticked, _left = payments.calculated(3)
    holds.creator()
    restore = restored(days=1)
    url = processes.serve("web")
    page = window(url, "finance", java_script_enabled=False)
    file = table(paid(listed, payments.month()), paid("LOST-1", payments.month())).read()

    page.goto(restore.get_absolute_url())
    page.get_by_role("link", name="Upload a list of what was paid").click()
    page.get_by_label("File").set_input_files(
        {"name": "bank.csv", "mimeType": "text/csv", "buffer": file}
    )
    page.get_by_label("Total paid").fill("1,200.00")
    page.get_by_role("button", name="Upload a list of what was paid").click()
    page.get_by_role("link", name="2 payments, $1,200.00").last.click()
    due = page.url
    page.get_by_label(f"Select {ticked}").check()
    page.get_by_role("button", name="Record as already paid").click()
    page.get_by_label("How you know").fill("Batch 7")
    page.locator("form.form button").click()

    checked = window(url, "finance")
    confirming = f"/do/restore.confirm_payments/{restore.pk}/"
    for address in (restore.get_absolute_url(), due, confirming):
        checked.goto(address)
        assert_accessible(checked)

    page.goto(confirming)
    page.get_by_label("What you checked it against").fill("The bank's statement")
    page.get_by_label("Nothing is left out").check()
    page.get_by_role("button", name="Confirm the payments").click()
    expect(page.get_by_text("The bank's statement")).to_be_visible()


def test_a_supervisor_chooses_for_several_notices_and_the_pages_pass_axe(processes, window):
    reopen(restored())
    told, sent = make.notice(), make.notice()
    page = window(processes.serve("web"), "supervisor")

    page.get_by_role("link", name="Notices that may be repeats").click()
    assert_accessible(page)
    page.get_by_label(f"Select {told.case}").check()
    page.get_by_role("button", name="Already told").click()
    page.get_by_role("button", name="Confirm for 1 row").click()
    page.goto(sent.get_absolute_url())
    page.get_by_role("link", name="Send", exact=True).click()
    assert_accessible(page)
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_text(f"{sent} will be sent.").first).to_be_visible()
    page.goto("/deliveries/repeats/")
    expect(page.get_by_text("No notice is waiting for a choice.")).to_be_visible()
