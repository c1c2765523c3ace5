from django.urls import reverse

from deliveries.hold_api.models import Hold, Receipt
from deliveries.protocol import tokens
from tests.matrix import Try, action, page, without_form
from tests.support.cast import ADMINISTRATORS, AUDITORS, EVERYONE, FINANCE, RELEASE
from tests.support.desk import Desk
from tests.support.holds import creator

REASON = {"reason": "The contract changed."}

without_form("hold.create", "hold.release", "hold.bind", "hold.settle", "hold.expire")


def after_a_hold(url):
    def set_up():
        creator().hold()
        return url()

    return set_up


for name in ("holds", "served_commands", "clients"):
    page(name, open_to=EVERYONE)(after_a_hold(lambda name=name: reverse(name)))
for name, model in (("hold", Hold), ("served_command", Receipt)):
    page(name, open_to=FINANCE | AUDITORS)(
        after_a_hold(lambda model=model: model.objects.get().get_absolute_url())
    )

STATE_STAFF = ADMINISTRATORS | AUDITORS | FINANCE | RELEASE
page("client", open_to=STATE_STAFF)(lambda: client().get_absolute_url())
page("organization", open_to=STATE_STAFF)(lambda: client().organization.get_absolute_url())


def client():
    return creator().client


def new_key():
    return {"public_key": tokens.public_half(tokens.new_private_key())}


def revoked(record):
    Desk("admin").do(f"{record.key[0]}.revoke", record, **REASON)
    return record


def administered(code, **options):
    return action(code, allowed=ADMINISTRATORS, **options)


ACCESS = {"scopes": ["hold.create"], "calls_a_minute": 10}

administered("organization.add")(lambda: Try(None, {"code": "bank", "name": "The bank"}))
administered("organization.revoke", during_pause=True)(lambda: Try(client().organization, REASON))
administered("organization.restore")(lambda: Try(revoked(client().organization), REASON))
administered("client.change")(lambda: Try(client(), ACCESS))
administered("client.add_key")(lambda: Try(client(), new_key()))
administered("client.revoke", during_pause=True)(lambda: Try(client(), REASON))
administered("client.restore")(lambda: Try(revoked(client()), REASON))


@administered("client.register")
def register():
    return Try(client().organization, {"name": "second", **ACCESS, **new_key()})


@administered("client.revoke_key", during_pause=True)
def revoke_key():
    found = client()
    return Try(found, {"key": found.keys.get().pk, **REASON})
