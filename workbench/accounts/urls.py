from allauth.account import views as accounts
from allauth.socialaccount.providers.openid_connect import views as openid
from django.urls import path

from workbench.accounts import views

# allauth's other pages are left out, because they would write outside an authority transaction.
urlpatterns = [
    path("", views.account, name="account"),
    path("login/", accounts.login, name="account_login"),
    path("login/code/", views.second_step, name="mfa_authenticate"),
    path("login/set-up/", views.first_factor, name="first_factor"),
    path("logout/", accounts.logout, name="account_logout"),
    path("inactive/", accounts.account_inactive, name="account_inactive"),
    path("sso/", views.start_single_sign_on, name="single_sign_on"),
    path(
        "sso/callback/",
        openid.callback,
        {"provider_id": views.PROVIDER},
        name="openid_connect_callback",
    ),
    path("authenticator/", views.new_factor, name="new_factor"),
    path("recovery-codes/", views.recovery_codes, name="recovery_codes"),
    path("language/", views.choose_language, name="language"),
]
