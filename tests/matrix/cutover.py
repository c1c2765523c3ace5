from django.urls import reverse

from tests.matrix import Try, action, page, without_form
from tests.support import cast, cutover, make
from tests.support.cast import EVERYONE, RELEASE
from workbench.demo.acting import act

without_form("cutover.report", "cutover.alert")
WHY = {"reason": "The copy is slow"}


def finished():
    make.submitted()
    make.resume(release := cutover.ready())
    return release


@page("cutover", open_to=EVERYONE)
def room():
    make.notice()
    cutover.approved()
    return reverse("cutover")


page("release", open_to=EVERYONE)(lambda: finished().get_absolute_url())
page("release_report", open_to=EVERYONE)(lambda: reverse("release_report", args=[finished().pk]))

for code, set_up in {
    "plan": lambda: Try(None, cutover.terms()),
    "edit": lambda: Try(cutover.approved(), cutover.terms(covers="More")),
    "abandon": lambda: Try(cutover.drafted(), WHY),
    "rehearse": lambda: Try(cutover.drafted()),
    "start": lambda: Try(cutover.approved()),
}.items():
    action(f"cutover.{code}", allowed=RELEASE)(set_up)


def ticked():
    step = cutover.started().steps.first()
    act(cast.person("release"), "cutover.tick", step)
    return Try(step)


def replacement():
    people = {"absent": cast.person("release").pk, "successor": cast.person("release2").pk}
    return Try(cutover.started(owners=["release"]), {**people, **WHY})


for code, set_up in {
    "pause": lambda: Try(None, WHY),
    "approve": lambda: Try(cutover.drafted()),
    "tick": lambda: Try(cutover.started().steps.first()),
    "untick": ticked,
    "record": lambda: Try(cutover.started().checks.get(code=""), cutover.PASSED),
    "verify": lambda: Try(make.pause()),
    "extend": lambda: Try(cutover.started(), {"extend_to": cutover.moment(hours=3), **WHY}),
    "recover": lambda: Try(cutover.started(), cutover.terms(recovery_plan="Copy it again")),
    "replace": replacement,
    "resume": lambda: Try(make.pause()),
    "roll_back": lambda: Try(cutover.ready(), WHY),
}.items():
    action(f"cutover.{code}", allowed=RELEASE, during_pause=True)(set_up)
