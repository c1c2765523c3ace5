"""Finds English in markup."""

import re
from html.parser import HTMLParser

SPOKEN = {"alt", "aria-label", "placeholder", "title", "data-label"}
VERBATIM = {"code", "kbd", "pre", "script", "style", "textarea"}
# A word in capitals, or with a digit or a joining mark in it, is an acronym or an identifier.
WORD = re.compile(r"(?<![\w.@/:=-])[A-Za-z][a-z]+(?![A-Za-z0-9_@/=-]|[.:]\w)", re.ASCII)


class Texts(HTMLParser):
    """All that is read or spoken, but for code and what is marked English or Spanish."""

    def __init__(self, page):
        super().__init__()
        self.found, self.skipping = [], []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        if tag in VERBATIM or dict(attrs).get("lang") in ("en", "es") or tag in self.skipping:
            self.skipping.append(tag)
        if not self.skipping:
            self.found += [value for name, value in attrs if name in SPOKEN and value]

    def handle_endtag(self, tag):
        if self.skipping[-1:] == [tag]:
            self.skipping.pop()

    def handle_data(self, data):
        if not self.skipping:
            self.found.append(data)


def english_in(markup, *, allowed=()):
    """Each text that has an English word once the allowed phrases and `commands` are taken out."""
    phrases = sorted({*allowed, "Operator Workbench"}, key=len, reverse=True)

    def is_english(text):
        for phrase in phrases:
            text = text.replace(phrase, " ")
        return WORD.search(re.sub("`[^`]+`", " ", text))

    texts = {text for text in Texts(markup).found if WORD.search(text)}
    return sorted(" ".join(text.split()) for text in texts if is_english(text))
