"""Everything that one person can reach, found from the URL patterns and the pages' own links."""

import html
import re
from collections import Counter
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.urls import Resolver404, URLResolver, get_resolver, resolve, reverse
from django.urls.converters import IntConverter

from tests import matrix
from tests.support import audit

# Records of one kind have the same page, and a list's order changes nothing in it.
RECORDS_OF_A_KIND = 2
UNFOLLOWED = re.compile(r"[?&](sort|after|before)=|export=xlsx|^/accounts/")
SECRETS = re.compile(r'name="(capability|csrfmiddlewaretoken)" value="[^"]*"')


def routes(patterns=None):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        yield from routes(each.url_patterns) if isinstance(each, URLResolver) else [each]


def names_taking(*converters):
    """The pages, behind the sign-in, whose arguments are of just these types."""
    return sorted(
        route.name
        for route in routes()
        if route.name not in matrix.PUBLIC
        and tuple(map(type, route.pattern.converters.values())) == converters
    )


def by_id(pk):
    return [reverse(name, args=[pk]) for name in names_taking(IntConverter)]


def content(desk, url):
    response = desk.get(url)
    assert response.status_code < 500, url
    return SECRETS.sub("", readable(response))


def readable(response):
    if "spreadsheet" in response.get("Content-Type", ""):
        return repr(audit.rows_in(response))
    return b"".join(response).decode(errors="replace")


def crawl(desk, searches, *, within=""):
    """What each URL gives. Every tab is also exported, and every page with a search is searched.

    `within` keeps the walk to one page.
    """
    waiting = [within] if within else [reverse(name) for name in names_taking()]
    found, kinds = {}, Counter()
    while waiting:
        url = waiting.pop(0)
        if url in found or UNFOLLOWED.search(url) or not (kind := _kind(url)):
            continue
        kinds[kind] += 1
        if kinds[kind] > RECORDS_OF_A_KIND:
            continue
        page = found[url] = content(desk, url)
        path, _mark, query = url.partition("?")
        if "q=" in query:
            continue
        links = [
            urljoin(url, html.unescape(link)) for link in re.findall(r' href="([/?][^"#]*)', page)
        ]
        waiting += [link for link in links if not within or link.startswith(f"{path}?")]
        if not query and (path == reverse("search") or 'name="q"' in page.partition("<main")[2]):
            for words in searches:
                searched = f"{path}?{urlencode({'q': words})}"
                found[searched] = content(desk, searched)
    return found


def _kind(url):
    parts = urlsplit(url)
    try:
        match = resolve(parts.path)
    except Resolver404:
        return None
    words = [value for value in match.kwargs.values() if isinstance(value, str)]
    query = parse_qs(parts.query)
    return (match.url_name, *words, *sorted(query), *query.get("tab", ()))
