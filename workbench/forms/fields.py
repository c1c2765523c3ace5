"""Form fields that take values as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from io import BytesIO
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.core.validators import DecimalValidator
from django.utils.translation import gettext_lazy as _

from workbench.tables import parse_money, plain
from workbench.tables.text import PADDING

MEGABYTE = 1 << 20
# Outside these a year is a slip, and the calendar's own ends would overflow in date arithmetic.
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2199, 12, 31)


class DayField(forms.DateField):
    """Takes only ISO dates, as the browser's picker sends them. 01/02 would be a guess."""

    # With a `max`, the picker takes no fifth digit in a year.
    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date", "max": str(LAST_DAY)})
    input_formats = ["%Y-%m-%d"]
    default_error_messages = {"invalid": _("Give a real date, as year-month-day.")}

    def validate(self, day: date | None) -> None:
        super().validate(day)
        if day:
            require_between(day)

    def to_python(self, value: Any) -> date | None:
        return super().to_python(plain(value) if isinstance(value, str) else value)


def require_between(day: date, first: date | None = None, last: date | None = None) -> None:
    if day < (first := first or FIRST_DAY):
        raise forms.ValidationError(_("Give a date no earlier than %s.") % first)
    if day > (last := last or LAST_DAY):
        raise forms.ValidationError(_("Give a date no later than %s.") % last)


class MonthField(DayField):
    widget = forms.DateInput(format="%Y-%m", attrs={"type": "month", "placeholder": "YYYY-MM"})
    input_formats = ["%Y-%m"]
    default_error_messages = {"invalid": _("Give a month as year-month, such as 2027-01.")}


class CountField(forms.IntegerField):
    """A whole number, with or without the separators that pages print. 1.000 is never 1."""

    widget = forms.TextInput(
        attrs={"inputmode": "numeric", "class": "short", "autocomplete": "off"}
    )
    written = re.compile(r"-?(\d+|[1-9]\d{0,2}([, ]\d{3})+)")

    def to_python(self, value: Any) -> int | None:
        typed = "" if value is None else plain(str(value))
        if typed and not self.written.fullmatch(typed):
            raise forms.ValidationError(self.error_messages["invalid"])
        return super().to_python(re.sub("[, ]", "", typed))


class MoneyField(forms.CharField):
    """An amount of money. `ActionForm` sets its `currency` from the policy."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "class": "short"})
    currency: str

    def to_python(self, value: Any) -> Any:
        if not (typed := super().to_python(value)):
            return None
        try:
            return check_amount(parse_money(typed, self.currency))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


def check_amount(amount: Decimal) -> Decimal:
    if amount < 0:
        raise forms.ValidationError(_("An amount cannot be negative."))
    DecimalValidator(max_digits=14, decimal_places=2)(amount)
    return amount


class NoteField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 3})

    def __init__(self, *, max_length: int = 4000, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, **kwargs)

    def to_python(self, value: Any) -> str:
        text = (super().to_python(value) or "").replace("\r\n", "\n")
        return text.strip(PADDING) if self.strip else text


class MissingFile(UploadedFile):
    """Stands for a file that was kept from an earlier try at a form, and has since been deleted."""

    def __init__(self, name: str, digest: str) -> None:
        super().__init__(BytesIO(), name, size=0)
        self.digest = digest


class FileField(forms.FileField):
    # The value and the name of each file that is kept from an earlier try.
    kept: Sequence[tuple[str, str]] = ()

    def __init__(self, *, most_bytes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.most_bytes = most_bytes

    def to_python(self, file: Any) -> Any:
        if isinstance(file, MissingFile):
            raise forms.ValidationError(_("%s is no longer kept. Choose it again.") % file.name)
        return super().to_python(file)

    def validate(self, file: UploadedFile | None) -> None:
        super().validate(file)
        if file and (file.size or 0) > self.most_bytes:
            raise forms.ValidationError(
                _("%(name)s is larger than %(limit)s MB."),
                params={"name": file.name, "limit": self.most_bytes // MEGABYTE},
            )


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(FileField):
    widget = FilesInput
    most_files = 10

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        if len(data or ()) > self.most_files:
            raise forms.ValidationError(
                _("Attach at most %(limit)s files."), params={"limit": self.most_files}
            )
        clean_one = super().clean
        return [clean_one(file) for file in data or ()]


# Joiners and marks of direction are not among these, since some scripts need them within a name.
_UNSEEN = str.maketrans("\xa0\u2007\u202f", "   ", "\xad\u200b\u2060\ufeff")

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e]")


def tidy(line: str) -> str:
    """Return a line in normal form, so that two lines that look the same are equal."""
    return unicodedata.normalize("NFC", line.translate(_UNSEEN)).strip(PADDING)
