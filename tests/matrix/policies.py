from django.urls import reverse

from tests.matrix import Try, action, page
from tests.support import make
from tests.support.cast import ADMINISTRATORS, AUDITORS, EVERYONE
from tests.support.desk import Desk
from workbench.authority.models import Gate, PolicyVersion


def edited(old="due_soon_days = 30", new="due_soon_days = 5"):
    text = Gate.objects.get().policy.text
    assert old in text
    return text.replace(old, new).replace("\n", "\r\n")


def proposal(*change):
    Desk("admin").do("policy.propose", text=edited(*change))
    return PolicyVersion.objects.latest("pk")


page("policy", open_to=EVERYONE)(lambda: reverse("policy"))
page("policy_version", open_to=ADMINISTRATORS | AUDITORS)(
    lambda: make.submitted() and proposal().get_absolute_url()
)
page("policy_notices", open_to=ADMINISTRATORS | AUDITORS)(
    lambda: reverse("policy_notices", args=[proposal().pk])
)
action("policy.propose", allowed=ADMINISTRATORS)(lambda: Try(None, {"text": edited()}))
action("policy.publish", allowed=ADMINISTRATORS)(lambda: Try(proposal(), {"reason": "Agreed"}))
action("policy.revise", allowed=ADMINISTRATORS)(lambda: Try(proposal(), {"text": edited()}))
action("policy.withdraw", allowed=ADMINISTRATORS)(lambda: Try(proposal(), {"reason": "Not now"}))
page("wordings", open_to=ADMINISTRATORS)(lambda: reverse("wordings"))
page("wording", open_to=ADMINISTRATORS)(lambda: reverse("wording", args=["suspended"]))


def in_each_language(**texts):
    return {f"{part}_{each}": text for part, text in texts.items() for each in ("en", "ko", "es")}


action("policy.name_agency", allowed=ADMINISTRATORS)(
    lambda: Try(None, in_each_language(name="Family Services"))
)
action("policy.reword", allowed=ADMINISTRATORS)(
    lambda: Try(None, {"kind": "transferred", **in_each_language(subject="Moved", body="{office}")})
)
