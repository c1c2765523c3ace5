from django import forms
from django.test.html import parse_html

from workbench.forms.widgets import LongSelect


def test_a_long_select_draws_what_djangos_own_does():
    choices = [("", "Choose"), ('A "&" B', {1: "<b>One</b>", 2: "O'Two"}), ("<3>", "Three")]
    ours, djangos = (
        parse_html(widget(choices=choices).render("owner", 2, {"id": "id_owner"}))
        for widget in (LongSelect, forms.Select)
    )
    assert ours == djangos
