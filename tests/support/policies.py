import html
import re


def editor(form):
    """The text that the policy's editor opened with."""
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*)</textarea>", form.page.text, re.S)[1])
