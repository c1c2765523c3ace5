from allauth.account import views as accounts
from allauth.socialaccount.providers.openid_connect import views as openid
from django.urls import path

from workbench.accounts import views
from workbench.accounts.factors import views as factors
from workbench.accounts.identities import views as identities

# allauth's other pages are left out, because they would write outside an authority transaction.
urlpatterns = [
    path("", views.account, name="account"),
    path("login/", accounts.login, name="account_login"),
    path("login/code/", factors.second_step, name="mfa_authenticate"),
    path("login/set-up/", factors.first_factor, name="first_factor"),
    path("logout/", accounts.logout, name="account_logout"),
    path("inactive/", accounts.account_inactive, name="account_inactive"),
    path("sso/", identities.start, name="single_sign_on"),
    path(
        "sso/callback/",
        openid.callback,
        {"provider_id": identities.PROVIDER},
        name="openid_connect_callback",
    ),
    path("authenticator/", factors.new_factor, name="new_factor"),
    path("recovery-codes/", factors.recovery_codes, name="recovery_codes"),
    path("language/", views.choose_language, name="language"),
]
