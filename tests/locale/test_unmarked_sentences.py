"""Every sentence in the source that a page can show is marked for translation."""

import ast
import re
from pathlib import Path

from workbench.config.apps import PACKAGES, ROOT

SENTENCE = re.compile(r"[A-Z][a-z:]* [^\n<]* [^\n<]*\.")
# These speak to the command line, the log, the API or a metrics server, which are in English.
NOT_FOR_PAGES = re.compile(
    r"/migrations/|^workbench/(runtime|demo|config/(providers|environment))"
    r"|^deliveries/(protocol|hold_api/api|clients/authentication)|/metrics\.py$|/probes?\.py$"
)
# A mark itself, a column's note, a log line, or a fault in the program.
PASSED_OVER = re.compile(
    r"_|\w*gettext\w*|models\.\w+|ArrayField|logger\.\w+"
    r"|TypeError|ValueError|RuntimeError|Uncovered|OAuth2Error|ImproperlyConfigured"
)


# A column's note that is kept in a constant, and words that are only compared with stored text.
NEVER_SHOWN = {"NAMED_IN", "ACCEPTED"}


def unmarked(node):
    if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in NEVER_SHOWN:
        return
    if isinstance(node, ast.Call) and PASSED_OVER.fullmatch(ast.unparse(node.func)):
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and SENTENCE.fullmatch(str(node.value)):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from unmarked(child)


def test_no_module_has_a_sentence_that_is_not_marked():
    root = ROOT
    paths = [each.relative_to(root) for top in PACKAGES for each in (root / top).rglob("*.py")]
    found = [
        f"{path}:{node.lineno} {node.value}"
        for path in paths
        if not NOT_FOR_PAGES.search(path.as_posix())
        for node in unmarked(ast.parse(Path(root, path).read_text(encoding="utf-8")))
    ]
    assert found == []


def test_the_search_finds_one():
    source = 'fail(_("This is marked."), "This is not.")'
    assert [node.value for node in unmarked(ast.parse(source))] == ["This is not."]
