from django.urls import reverse

from tests.matrix import page
from tests.support import audit
from tests.support.cast import EVERYONE, READERS


def with_a_stop(name, *arguments):
    return lambda: audit.suspended() and reverse(name, args=arguments)


for name in ("stopped", "holders", "reports"):
    page(name, open_to=EVERYONE)(with_a_stop(name))
page("export_xlsx", open_to=EVERYONE)(with_a_stop("export_xlsx", "agreements"))
page("report", open_to=EVERYONE)(with_a_stop("report", "overdue"))
for name in ("why", "as_of"):
    page(name, open_to=READERS)(lambda name=name: reverse(name, args=[audit.suspended().pk]))
