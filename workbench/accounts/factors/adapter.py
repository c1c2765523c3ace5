from base64 import urlsafe_b64encode

from allauth.mfa.adapter import DefaultMFAAdapter
from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from workbench.authority.models import Person


class FactorAdapter(DefaultMFAAdapter):
    def get_totp_label(self, user: Person) -> str:
        return f"{self.get_totp_issuer()}:{user.username}"

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return _cipher().decrypt(encrypted_text).decode()


def _cipher() -> Fernet:
    """Derive a cipher from the journal key, which never changes, unlike the secret key."""
    key = salted_hmac("second factors", "", secret=settings.JOURNAL_KEY, algorithm="sha256")
    return Fernet(urlsafe_b64encode(key.digest()))
