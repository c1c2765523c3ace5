"""The first administrator follows the list on Home until it goes away."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, sign_in
from tests.support.installations import output
from tests.support.races import wait_until
from workbench.authority.actions import ACTIONS

PASSWORD = "seven herons wade slowly"
OFFICES = "code,name,level,parent\nSTATE,State Office,state,\n"
STAFF = "username,name,email,role,office\nfirst,First Admin,first@example.org,administrator,STATE\n"
TODAY = datetime.now(UTC).date()
TERMS = f"guardianship,ALDER,worker,active,{TODAY},500,{TODAY + timedelta(days=300)}"
AGREEMENTS = f"""\
reference,subject,programme,office,caseworker,status,start_date,monthly_amount,renewal_due,\
recipient,payee_id,channel,address,postal_address,consent,language
T-1,Ann,{TERMS},By Email,P-1,email,test@example.org,,yes,en
T-2,Bo,{TERMS},By Letter,P-2,letter,,1 Test Street,yes,en
"""


def click(page, name):
    """Click the link or button with this name, or with the label of the action with this code."""
    name = str(ACTIONS[name].label) if name in ACTIONS else name
    named = re.compile(rf"^{re.escape(name)}( ?:|$)")
    button = page.get_by_role("button", name=named)
    button.or_(page.get_by_role("link", name=named)).last.click()
    page.wait_for_load_state()


def act(page, code, /, *chosen, **typed):
    click(page, code)
    send(page, *chosen, **typed)


def send(page, *chosen, **typed):
    form = page.locator("form.form")
    for label in chosen:
        form.get_by_label(label, exact=True).check()
    for name, text in typed.items():
        field = form.locator(f"[name={name}]")
        if name in ("office", "parent"):
            field.select_option(field.locator("option", has_text=text).get_attribute("value"))
        else:
            field.fill(text)
    form.locator("button").first.click()
    expect(page.locator(".banner.good").first).to_be_visible()


def is_done(page, step):
    page.goto("/")
    return "Done" in page.get_by_role("listitem").filter(has_text=step).first.inner_text()


def begin(page, step):
    assert not is_done(page, step)
    click(page, step)


def test_a_new_installation_is_set_up_from_the_list(migrated_machine, window, mail, tmp_path):
    machine = migrated_machine
    output(machine.run("init", "--time-zone", "UTC", "--currency", "USD"))
    for kind, rows in {"offices": OFFICES, "staff": STAFF}.items():
        (tmp_path / "rows.csv").write_text(rows)
        output(machine.run("import", kind, str(tmp_path / "rows.csv")))
    url = machine.serve(EMAIL_URL=mail.url, WORKBENCH_FROM_EMAIL="notices@example.org")

    def accept(link, username):
        page = window(url)
        page.goto(link)
        for label in ("New password", "New password again"):
            page.get_by_label(label, exact=True).fill(PASSWORD)
        click(page, "Set password")
        sign_in(page, username, PASSWORD)
        return page

    admin = accept(output(machine.run("invite", "first")), "first")
    expect(admin.locator("#administration .badge.good")).to_have_count(1)  # The mail server.
    assert_accessible(admin)

    begin(admin, "Name your agency")
    send(admin, name_en="Family Services", name_ko="가족 지원과", name_es="Servicios Familiares")
    click(admin, "Home")
    click(admin, "Edit notice wording")
    click(admin, "Suspension")
    admin.get_by_label("Subject in Spanish").fill("Aviso de {agency}")
    expect(admin.locator("#preview-es")).to_contain_text("Aviso de Servicios Familiares")
    assert_accessible(admin)
    send(admin)
    send(admin, reason="Our name and wording")

    begin(admin, "Add your offices")
    act(admin, "office.add", "County", name="Alder", code="ALDER", parent="State Office")
    begin(admin, "Give your offices phone numbers")
    send(admin, phone="(202) 555-0100")

    for step, staff in {
        "Add your staff": {"worker": "Caseworker", "lead": "Supervisor", "payer": "Finance"},
        "Appoint a second administrator": {"second": "Administrator"},
        "Give two people the release role": {"one": "Release", "two": "Release"},
    }.items():
        for name, role in staff.items():
            begin(admin, step)
            details = {"username": name, "name": name.title(), "email": f"{name}@example.org"}
            act(admin, "person.add", role, office="State Office", **details)

    begin(admin, "Invite your staff")
    click(admin, "Lead")
    act(admin, "account.invite")
    lead = accept(admin.locator("#link").input_value(), "lead")

    begin(admin, "Import your agreements")
    file = {"name": "agreements.csv", "mimeType": "text/csv", "buffer": AGREEMENTS.encode()}
    admin.get_by_label("File", exact=True).set_input_files(file)
    send(admin, "Agreements", payable_from=f"{TODAY:%Y-%m}")
    click(admin, "Import 2 rows")
    expect(admin.get_by_role("heading", name="What was imported")).to_be_visible()

    for channel in ("Email", "Letter"):
        assert not is_done(admin, f"Send a test: {channel}")
        click(lead, "Recipients")
        click(lead, f"By {channel}")
        act(lead, "recipient.mark_test")
        lead.goto(f"/search/?q={'T-1' if channel == 'Email' else 'T-2'}")
        act(lead, "agreement.amend", monthly_amount="600", note="A test")
    click(lead, "Home")
    lead.get_by_role("link", name="Letters to print").click()
    act(lead, "letters.batch")
    act(lead, "letters.posted")

    for channel in ("Email", "Letter"):
        wait_until(lambda channel=channel: is_done(admin, f"Send a test: {channel}"))
        begin(admin, f"Go live: {channel}")
        send(admin, reason="The test arrived.")
    click(admin, "Home")
    expect(admin.get_by_role("heading", name="Administration")).to_be_visible()
    expect(admin.get_by_role("heading", name="Set up the workbench")).to_be_hidden()
