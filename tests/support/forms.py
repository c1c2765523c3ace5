"""Reads an action's form out of a page, and sends it as a browser would."""

from collections import defaultdict
from html.parser import HTMLParser


class ActionForm(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.url, self.answers = None, defaultdict(list)
        self.is_inside, self.select, self.textarea = False, None, None
        self.feed(page.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form" and attrs.get("action", "").startswith("/do/"):
            self.url, self.is_inside = attrs["action"], True
        elif not self.is_inside:
            return
        elif tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.answers[self.select].append(attrs["value"])
        elif tag == "textarea":
            self.textarea = attrs["name"]
        elif tag == "input" and attrs["type"] in ("checkbox", "radio"):
            if "checked" in attrs:
                self.answers[attrs["name"]].append(attrs.get("value", "on"))
        elif tag == "input" and attrs["type"] != "file":
            self.answers[attrs["name"]].append(attrs.get("value", ""))

    def handle_data(self, data):
        if self.textarea:
            self.answers[self.textarea].append(data.removeprefix("\n").replace("\r\n", "\n"))

    def handle_endtag(self, tag):
        self.textarea = None
        self.is_inside &= tag != "form"


def filled_in(page):
    """Return the answers that the page's form holds, each as a list."""
    return dict(ActionForm(page).answers)


def send_again(desk, page, **changes):
    form = ActionForm(page)
    return desk.client.post(form.url, {**form.answers, **changes})
