from django.urls import reverse

from tests.matrix import Try, action, page
from tests.support import cast, make
from tests.support.cast import ADMINISTRATORS, AUDITORS, EVERYONE, READERS, RELEASE
from tests.support.sweep import office
from workbench.authority.models import OfficeGrant
from workbench.demo.acting import act

WHY = {"reason": "Agreed"}


def left_with_a_case():
    make.submitted(make.agreement(caseworker="caseworker2"))
    held = OfficeGrant.objects.get(user__username="caseworker2")
    act(cast.person("admin"), "grant.revoke", held.user, grant=held.pk, **WHY)
    return held.user


def disabled():
    act(cast.person("admin"), "person.add", **starter())
    act(cast.person("admin"), "person.disable", cast.person("new"), **WHY)
    return cast.person("new")


def closed():
    act(cast.person("admin"), "office.close", office("BIRCH"), **WHY)
    return office("BIRCH")


page("people", open_to=EVERYONE)(lambda: left_with_a_case() and reverse("people") + "?tab=handover")
page("offices", open_to=EVERYONE)(lambda: left_with_a_case() and reverse("offices"))


@page("person", open_to=ADMINISTRATORS | AUDITORS | {"caseworker2"})
def person():
    return left_with_a_case().get_absolute_url()


@page("invitation_link", open_to=ADMINISTRATORS)
def invitation_link():
    return reverse("invitation_link", args=[cast.person("caseworker").pk])


@page("office", open_to=ADMINISTRATORS | RELEASE | READERS - {"caseworker2"})
def office_page():
    left_with_a_case()
    return office("ALDER").get_absolute_url()


def administered(code, *, during_pause=False):
    return action(code, allowed=ADMINISTRATORS, during_pause=during_pause)


def on_caseworker(**answers):
    return Try(cast.person("caseworker"), answers | WHY)


def starter():
    details = {"name": "New Starter", "username": "new", "email": "new@example.org"}
    return details | {"role": "finance", "office": office("STATE").pk}


@administered("grant.revoke", during_pause=True)
def revoke():
    return on_caseworker(grant=OfficeGrant.objects.get(user__username="caseworker").pk)


@administered("office.add")
def add_office():
    return Try(None, {"name": "Elm", "code": "ELM", "level": "county", "parent": office("R-N").pk})


administered("person.add")(lambda: Try(None, starter()))
administered("person.edit")(lambda: on_caseworker(name="Renamed", email="renamed@example.org"))
administered("grant.add")(lambda: on_caseworker(role="finance", office=office("ALDER").pk))
administered("grant.release", during_pause=True)(on_caseworker)
administered("account.invite", during_pause=True)(on_caseworker)
administered("person.disable", during_pause=True)(on_caseworker)
administered("person.enable")(lambda: Try(disabled(), WHY))
administered("office.rename")(lambda: Try(office("ALDER"), {"name": "Alder Vale"} | WHY))
administered("office.set_contact")(lambda: Try(office("ALDER"), {"phone": "555-0199"}))
administered("office.move")(lambda: Try(office("ALDER"), {"parent": office("R-S").pk} | WHY))
administered("office.close")(lambda: Try(office("BIRCH"), WHY))
administered("office.reopen")(lambda: Try(closed(), WHY))
