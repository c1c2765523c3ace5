"""Lets Babel find the marked text in Django templates."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any

from babel.messages.extract import extract_python
from django.utils.translation.template import templatize


def extract(file: IO[bytes], *arguments: Any, **options: Any) -> Iterator[Any]:
    # Django turns a template into something like Python, but keeps its indentation.
    code = re.sub(r"(?m)^[ \t]+", "", templatize(file.read().decode()))
    return extract_python(BytesIO(code.encode()), *arguments, **options)
