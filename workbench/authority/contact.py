from typing import NamedTuple


class Contact(NamedTuple):
    """How a family reaches an office. Any part may be blank."""

    phone: str
    mailing_address: str
    hours: str

    @property
    def address_line(self) -> str:
        return ", ".join(filter(None, map(str.strip, self.mailing_address.splitlines())))
