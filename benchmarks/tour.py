"""Finds the pages to time, by starting from the URL configuration and following links."""

import html
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.urls import NoReverseMatch, Resolver404, URLResolver, get_resolver, resolve, reverse

from benchmarks.scale import scaled
from benchmarks.visitor import Stranger, Unexpected

SAMPLES = scaled(8, trial=2)  # Different addresses for one page, so that no round repeats the last.
DEPTH = scaled(20, trial=1)
SLOW_SECONDS = scaled(0.5, trial=5)  # The variations of a slower page would take minutes.
SEARCHES = {
    "a common word": ["sample", "muster", "demo", "trial", "ada", "omar", "proef", "modell"],
    "two words": ["zoe muster", "kai demo", "ines trial", "luca proef", "pia sample", "bo modell"],
    "a number": ["10117", "10233", "10058", "10191", "10274", "10009", "10146", "10082"],
    "nothing": ["qzxv", "wkjq", "xqzj", "vvqk", "jzzx", "kqxw", "zqqv", "xjvk"],
}
ELSEWHERE = {"do", "bulk_report", "export"}  # Timed by `actions` and `files`.


@dataclass
class Stop:
    """One page, or one way of asking for it."""

    visitor: Stranger
    urls: list[str] = field(default_factory=list)
    is_list: bool = False


def routes(patterns: Iterable[object] | None = None) -> Iterator[str]:
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns)
        elif name := getattr(each, "name", None):
            yield name


class Tour:
    """Collects the pages to time. Each is opened by the first of the visitors who may."""

    def __init__(self, visitors: Sequence[Stranger]) -> None:
        self.stops: dict[str, Stop] = {}
        self.errors: dict[str, str] = {}
        self.too_slow: set[str] = set()
        self.seen: set[tuple[Stranger, str]] = set()
        self.entrances = _addresses(routes())
        for visitor in visitors:
            self._walk(visitor, self.entrances)
        # A page that no link led to may still be there for one of the first few records.
        for visitor in visitors:
            missing = [name for name in routes() if name not in self.stops]
            self._walk(visitor, [url for pk in (1, 2, 3) for url in _addresses(missing, pk)])

    def _walk(self, visitor: Stranger, starts: list[str]) -> None:
        waiting = deque(starts)
        while waiting:
            name = _route_of(url := waiting.popleft())
            if not name or name in self.too_slow or (visitor, url) in self.seen:
                continue
            self.seen.add((visitor, url))
            stop = self.stops.get(name) or Stop(visitor)
            is_wanted = stop.visitor is visitor and len(stop.urls) < SAMPLES
            start = time.monotonic()
            # A later visitor goes through the entrances again, to reach what only they may open.
            if (
                not (is_wanted or url in self.entrances)
                or (page := self._open(visitor, url)) is None
            ):
                continue
            waiting.extend(_links(page))
            if is_wanted:
                self.stops[name] = stop
                stop.urls.append(url)
                stop.is_list = 'id="list"' in page
                if time.monotonic() - start > SLOW_SECONDS:
                    self.too_slow.add(name)
                elif len(stop.urls) == 1:
                    waiting.extend(self._vary(visitor, name, url, page))

    def _vary(self, visitor: Stranger, name: str, url: str, page: str) -> Iterator[str]:
        """Add each tab, sort, filter and search of the page, and yield the links in its tabs."""
        fullest = url, page
        for tab in re.findall(r'<a id="tab-\d+" href="([^"]+)"', page):
            address = urljoin(url, html.unescape(tab))
            if shown := self._open(visitor, address):
                label = f"{name}, tab {_asked(address)['tab']}"
                self.stops[label] = Stop(visitor, [address], is_list=True)
                yield from _links(shown)
                if _rows(shown) > _rows(fullest[1]):
                    fullest = address, shown
        for how, changes in _variations(fullest[1]):
            urls = [f"{url}?{urlencode(_asked(fullest[0]) | each)}" for each in changes]
            self.stops[f"{name}, {how}"] = Stop(visitor, urls, not how.startswith("search"))
        if (deep := _deep(visitor, *fullest)) != fullest[0]:
            self.stops[f"{name}, a deep page"] = Stop(visitor, [deep], is_list=True)

    def _open(self, visitor: Stranger, url: str) -> str | None:
        try:
            response = visitor.get(url)
        except Unexpected as error:
            if error.response.status_code >= 500:
                self.errors[url] = str(error)
            return None
        return "" if response.streaming or "html" not in response["Content-Type"] else response.text


def _addresses(names: Iterable[str], *arguments: int) -> list[str]:
    found = []
    for name in names:
        with suppress(NoReverseMatch):
            found.append(reverse(name, args=arguments))
    return found


def _route_of(url: str) -> str | None:
    with suppress(Resolver404):
        name = resolve(url).url_name
        return None if name in ELSEWHERE else name
    return None


def _links(page: str) -> list[str]:
    found = re.findall(r'(?:href|hx-get)="(/[^"]*)"', page)
    return [urlsplit(html.unescape(each)).path for each in found]


def _asked(url: str) -> dict[str, str]:
    return {key: values[0] for key, values in parse_qs(urlsplit(url).query).items()}


def _rows(page: str) -> int:
    return page.count("data-record=")


def _variations(page: str) -> Iterator[tuple[str, list[dict[str, str]]]]:
    for link in re.findall(r'<th scope="col"[^>]*><a href="([^"]+)"', page):
        if sort := _asked(html.unescape(link)).get("sort"):
            yield f"sorted by {sort}", [{"sort": sort}]
    for form in re.findall(r'<form[^>]* role="search".*?</form>', page.partition("<main")[2], re.S):
        for key, menu in re.findall(r'<select name="(\w+)"(.*?)</select>', form, re.S):
            choices = re.findall(r'<option value="([^"]+)"[^>]*>([^<]*)', menu)
            spread = choices[:: max(1, len(choices) // SAMPLES)]
            if spread:
                yield f"by {key}", [{key: html.unescape(value)} for value, _label in spread]
            if largest := [value for value, label in choices if label == "Alder County"]:
                yield f"by the largest {key}", [{key: largest[0]}]
        if 'name="q"' in form:
            for what, words in SEARCHES.items():
                yield f"search for {what}", [{"q": each} for each in words]


def _deep(visitor: Stranger, url: str, page: str) -> str:
    give_up = time.monotonic() + 4 * SLOW_SECONDS
    for _ in range(DEPTH):
        onward = re.search(r'rel="next" href="([^"]+)"', page)
        if not onward or time.monotonic() > give_up:
            break
        url = urljoin(url, html.unescape(onward[1]))
        page = visitor.get(url).text
    return url
