from allauth.account import views as accounts
from django.urls import path

from workbench.accounts import language

# Only these of allauth's pages: its others would write outside an authority transaction.
urlpatterns = [
    path("login/", accounts.login, name="account_login"),
    path("logout/", accounts.logout, name="account_logout"),
    path("inactive/", accounts.account_inactive, name="account_inactive"),
    path("language/", language.choose, name="language"),
]
