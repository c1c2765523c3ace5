from collections.abc import Iterable
from html import escape
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe


class LongSelect(forms.Select):
    """A select for hundreds of options. Django's own would render a template for each one."""

    def use_required_attribute(self, initial: Any) -> bool:
        return False  # Django would read the choices a second time to decide.

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        options = mark_safe(_options(self.choices, self.format_value(value)))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


def _options(choices: Iterable[tuple[Any, Any]], chosen: list[str]) -> str:
    return "".join(
        f'<optgroup label="{escape(str(value))}">{_options(label, chosen)}</optgroup>'
        if isinstance(label, list | tuple)
        else f'<option value="{escape(str(value))}"{" selected" * (str(value) in chosen)}>'
        f"{escape(str(label))}</option>"
        for value, label in choices
    )
