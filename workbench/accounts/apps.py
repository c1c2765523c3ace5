from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.core.signals import request_finished
from django.utils import translation


class AccountsConfig(AppConfig):
    name = "workbench.accounts"

    def ready(self) -> None:
        from workbench.accounts import adapters

        user_logged_in.connect(adapters.record_sign_in)
        user_logged_out.connect(adapters.record_sign_out)
        request_finished.connect(reset_language)


def reset_language(**kwargs: Any) -> None:
    """Clear the thread's language once the response, which may be a long download, has ended."""
    translation.deactivate()
