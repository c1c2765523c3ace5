import pytest
from playwright.sync_api import expect

from deliveries.clients.models import Client
from deliveries.hold_api.models import Hold, Receipt
from deliveries.protocol import tokens
from tests.support import cast
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, text
from tests.support.holds import said


def new_key():
    return tokens.public_half(tokens.new_private_key())


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({"scopes": ["hold.create", "hold.evidence"]}, "any other permission"),
        ({"name": "creator"}, "Another client has this name"),
        ({"name": "Two Words"}, "lowercase letters"),
        ({"public_key": "a shared secret"}, "public key in PEM form"),
    ],
)
def test_a_faulty_registration_is_explained_and_can_be_mended(creator, change, sentence):
    form = Desk("admin").open("client.register", creator.client.organization)
    good = {"name": "new", "scopes": ["hold.bind"], "public_key": new_key(), "calls_a_minute": 60}

    refused = form.send(**good | change)

    assert (refused.status_code, sentence in text(refused)) == (422, True)
    assert form.send(**good).status_code == 302


def test_neither_a_change_of_scope_nor_a_shared_key_lets_a_creator_bind(creator, binder):
    admin = Desk("admin")

    crossed = admin.open("client.change", creator.client).send(scopes="hold.bind", calls_a_minute=9)
    shared = admin.open("client.add_key", binder.client).send(
        public_key=tokens.public_half(creator.private_key)
    )

    assert crossed.status_code == shared.status_code == 422
    assert "registered before" in text(shared)


def test_a_restored_client_gets_its_receipts_again_and_its_page_shows_its_last_call(creator):
    admin = Desk("admin")
    assert "Last callNever" in admin.read(creator.client)
    first = creator.create("k")

    admin.do("client.revoke", creator.client, reason="A doubt")
    assert said(creator.create("k")) == (401, "unauthenticated")
    page = admin.do("client.restore", creator.client, reason="Cleared")

    assert creator.create("k").content == first.content
    assert "Never" not in page
    assert "A doubt" in page


def test_only_state_finance_and_auditors_see_payees_and_amounts(creator):
    creator.hold()
    addresses = ["/holds/", "/holds/?export=csv", Hold.objects.get(), Receipt.objects.get()]

    for username in ("finance", "auditor", "admin", "release", "state.lead"):
        desk = Desk(username)
        pages = [b"".join(desk.get(each)) for each in addresses]
        shown = {word in page for page in pages for word in (b"Payee One", b"1040.50")}
        assert shown == {username in cast.FINANCE | cast.AUDITORS}, username


def test_served_commands_are_found_by_key_reference_client_and_refusal(creator, binder):
    binder.bind(creator.hold(key="key-made"), key="key-bound")
    creator.create("key-late")

    def found(query):
        exported = b"".join(Desk("finance").get(f"/commands/served/?{query}&export=csv")).decode()
        return {key for key in ("made", "bound", "late") if f"key-{key}" in exported}

    assert found("q=late") == found("tab=refused") == {"late"}
    assert found("q=march") == {"made", "bound"}
    assert found("name=binder") == {"bound"}


def test_an_administrator_registers_a_client_without_javascript_and_the_pages_pass_axe(
    creator, binder, processes, window
):
    binder.bind(creator.hold())
    url = processes.serve("web")
    page = window(url, "admin", java_script_enabled=False)

    page.goto("/clients/")
    page.get_by_role("link", name="Partner", exact=True).click()
    page.get_by_role("link", name="Register a client").click()
    form = page.url
    page.get_by_label("Name").fill("reader")
    page.get_by_label("Look up reservations").check()
    page.get_by_label("Public key").fill(new_key())
    page.get_by_role("button", name="Register a client").click()
    expect(page.get_by_text("urn:workbench:")).to_be_visible()
    assert Client.objects.get(name="reader").scopes == ["hold.evidence"]

    served = [each.get_absolute_url() for each in (Hold.objects.get(), Receipt.objects.last())]
    for username, addresses in {
        "admin": ["/clients/", form, page.url, "/api/v2/docs"],
        "finance": ["/holds/", "/commands/served/", *served],
    }.items():
        checked = window(url, username)
        for address in addresses:
            checked.goto(address)
            assert_accessible(checked)


def test_a_clients_page_gives_the_address_that_the_apis_paths_are_added_to(creator, settings):
    page = Desk("admin").get(creator.client.get_absolute_url())
    assert f"<code>{settings.WORKBENCH_URL}</code>" in page.text
