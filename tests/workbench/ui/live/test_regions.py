"""A live region is sent its own part of the page, and nothing else."""

import html
import re

import pytest

from tests.support import make, messages
from tests.support.crawl import SECRETS
from tests.support.desk import Desk

pytestmark = pytest.mark.usefixtures("agency")

REGION = re.compile(r'id="([\w-]+)"[^>]* hx-get="([^"]+)"[^>]* hx-swap="outerHTML"')


def test_each_region_is_answered_with_its_own_element_as_the_page_drew_it():
    notice = make.notice()
    agreement = notice.case.agreement
    review = agreement.reviews.get(state="completed")
    records = [notice, agreement, agreement.caregiver, review, messages.written(agreement)]
    pages = {
        "supervisor": ["/", "/deliveries/", *(each.get_absolute_url() for each in records)],
        "caseworker": ["/"],
        "admin": ["/", "/deliveries/"],
        "release": ["/"],
    }
    seen = set()
    for username, urls in pages.items():
        desk = Desk(username)
        for url in urls:
            page = SECRETS.sub("", desk.get(url).text)
            for region, source in REGION.findall(page):
                headers = {"HX-Request": "true", "HX-Target": region}
                answer = desk.get(html.unescape(source), headers=headers).text.strip()
                assert f'id="{region}"' in answer.partition(">")[0], (url, region)
                assert SECRETS.sub("", answer) in page, (url, region)
                seen.add(region)

    assert seen >= {"tiles", "to-approve", "channels", "list", "record", "notices", "outcome"}


def test_a_region_that_the_page_would_not_draw_is_answered_with_nothing():
    headers = {"HX-Request": "true", "HX-Target": "administration"}

    assert "Set up the workbench" in Desk("admin").get("/", headers=headers).text
    assert Desk("caseworker").get("/", headers=headers).text.strip() == ""
