from django.urls import reverse

from tests.matrix import page, without_form
from tests.support.cast import AUDITORS
from tests.support.seals import sealed

without_form("journal.seal", "journal.verify")


@page("seals", open_to=AUDITORS)
def seals():
    sealed()
    return reverse("seals")


@page("seal", open_to=AUDITORS)
def seal():
    return reverse("seal", args=[sealed().pk])


@page("seal_file", open_to=AUDITORS)
def seal_file():
    return reverse("seal_file", args=[sealed().pk])
