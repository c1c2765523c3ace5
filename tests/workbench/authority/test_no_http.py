import re

from tests.support.processes import ROOT

# import-linter sees Django as one module, so it cannot tell these parts from the rest.
HTTP = re.compile(r"^\s*(?:from|import) django(?:_htmx|\.(?:http|shortcuts|template|views))", re.M)


def imports_http(package):
    return [path.name for path in (ROOT / package).rglob("*.py") if HTTP.search(path.read_text())]


def test_authority_knows_nothing_of_http():
    assert imports_http("workbench/authority") == []
    assert "views.py" in imports_http("workbench/ui")
