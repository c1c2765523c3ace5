from django.urls import reverse

from tests.matrix import Try, action, page, public, without_form
from tests.support import accounts, cast
from tests.support.cast import ADMINISTRATORS, EVERYONE

public("language", "mfa_authenticate", "first_factor", "single_sign_on", "openid_connect_callback")
without_form("account.rehash", "account.enrol", "account.use_code", "account.link")

for name in ("account", "new_factor", "recovery_codes"):
    page(name, open_to=EVERYONE)(lambda name=name: reverse(name))


def enrolled():
    accounts.enrol("caseworker")
    return Try(cast.person("caseworker"), {"reason": "Lost their phone"})


action("account.renew_codes", allowed={"caseworker"}, during_pause=True)(enrolled)
action("account.remove_factor", allowed={"caseworker"}, during_pause=True)(enrolled)
action("account.reset_factor", allowed=ADMINISTRATORS, during_pause=True)(enrolled)


@action("account.unlink", allowed=ADMINISTRATORS, during_pause=True)
def unlink():
    accounts.configure()
    return Try(accounts.link("caseworker", "u-1"), {"reason": "A new account there"})
