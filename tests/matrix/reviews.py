from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from reviews.casework.models import Evidence
from tests.matrix import Try, action, page, without_form
from tests.matrix.workbench import with_a_notice
from tests.support import cast, lifecycle, make
from tests.support.cast import EVERYONE, READERS, REGIONAL_SUPERVISORS, SUPERVISORS
from workbench.authority.models import Office

CASE_OWNERS = {name for name, role, _at in cast.GRANTS if role in ("caseworker", "supervisor")}

without_form("review.reschedule_outside")

page("queue", open_to=EVERYONE)(with_a_notice("queue"))
page("agreements", open_to=EVERYONE)(with_a_notice("agreements"))
page("review", open_to=READERS)(lambda: make.submitted().get_absolute_url())
page("case", open_to=READERS)(lambda: make.notice().case.get_absolute_url())


@page("evidence", open_to=READERS)
def evidence():
    agreement = make.agreement()
    make.submitted(agreement, files=[SimpleUploadedFile("visit.txt", str(agreement).encode())])
    return reverse("evidence", args=[Evidence.objects.get().pk])


@page("draft_file", open_to=READERS)
def draft_file():
    agreement = make.agreement()
    files = [SimpleUploadedFile("visit.txt", str(agreement).encode())]
    review = make.submitted(agreement, draft="1", files=files)
    return reverse("draft_file", args=[review.pk, review.files[0].pk])


@action("review.submit", allowed=SUPERVISORS | {"caseworker"})
def submit():
    return Try(make.review(), {"outcome": "continued", "completed_on": make.today()})


action("review.approve", allowed=SUPERVISORS)(lambda: Try(make.submitted()))
action("review.return", allowed=SUPERVISORS)(lambda: Try(make.submitted(), {"reason": "Unsigned"}))
action("review.withdraw", allowed={"caseworker"})(lambda: Try(make.submitted()))

page("new_agreement", open_to=CASE_OWNERS)(lambda: reverse("new_agreement"))
page("notice_preview", open_to=SUPERVISORS)(
    lambda: reverse("notice_preview", args=["agreement.suspend", make.agreement().pk])
)


def on_an_agreement(code, allowed):
    action(code, allowed=allowed, during_pause=code == "agreement.restrict")(
        lambda: Try(lifecycle.ready_for(code), lifecycle.answers_to(code))
    )


for each in lifecycle.COUNTY_ACTIONS:
    on_an_agreement(each, SUPERVISORS)
for each in lifecycle.REGIONAL_ACTIONS:
    on_an_agreement(each, REGIONAL_SUPERVISORS)


@action("agreement.create", allowed=SUPERVISORS | {"caseworker", "caseworker2"})
def create():
    return Try(Office.objects.get(code="ALDER"), lifecycle.application())


@action("agreement.take_over", allowed=REGIONAL_SUPERVISORS)
def take_over():
    make.restrict(make.agreement(), to=["caseworker"])
    return Try(Office.objects.get(code="R-N"))


@action("review.approve_and_reinstate", allowed=SUPERVISORS)
def approve_and_reinstate():
    return Try(make.submitted(lifecycle.suspended_as_overdue()), {"on": make.today()})


@action("review.reschedule", allowed=SUPERVISORS)
def reschedule():
    return Try(make.review(), {"due_on": make.day(20)})


def to_another():
    return {"owner": cast.person("caseworker2").pk}


action("review.assign", allowed=SUPERVISORS)(lambda: Try(make.review(), to_another()))
action("review.assign_many", allowed=SUPERVISORS)(lambda: Try(None, to_another(), (make.review(),)))
action("agreement.assign_many", allowed=SUPERVISORS)(
    lambda: Try(None, to_another(), (make.agreement(),))
)
