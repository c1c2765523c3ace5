import hashlib
import json
import os
import re
import subprocess

import pytest

from deliveries.protocol.fingerprints import canonical, identity_from_json
from deliveries.protocol.problems import ProblemError
from tests.support.processes import ROOT, WORKBENCH

GUIDE = (ROOT / "docs/reference/api.md").read_text()
VECTORS = re.findall(r"```text\n(.+)\n(.+)\n(v1:.+)\n```", GUIDE)
# Receipts hold these for ever. A change that moves one needs a new version, not a new value here.
PINNED = [
    "v1:185d2cd6af42158112ac48846864cb8cd997688df3603cc1e99a09697e0dbe2f",
    "v1:d442f33238a1d2a553ba4c526404f731062ba98c6dd2aaa844d3f593b12c4fe7",
    "v1:40ce45056a21d3379b478479155821683e9eb85c553635b5e88ce608ce0133ea",
    "v1:5043d216054f28cde9303c7f6b1fc7ee1f5f27e404483e75379239ed4fbde89f",
    "v1:b94cf09b4ecd3d37bc398adaf1404dba480260fd65cd4fef2a1cc14d934a457a",
]


def test_the_published_vectors_hold_and_never_change():
    assert [fingerprint for _file, _form, fingerprint in VECTORS] == PINNED
    for file, form, fingerprint in VECTORS:
        identity = identity_from_json(json.loads(file))
        assert identity.canonical() == form.encode()
        assert identity.fingerprint() == fingerprint
        assert hashlib.sha256(form.encode()).hexdigest() == fingerprint.removeprefix("v1:")


def test_names_sort_by_utf16_and_numbers_are_written_as_ecmascript_does():
    value = {"\uff21": 1e21, "\U0001f600": 2.0, "a": [-0.0, 1e-7]}

    assert canonical(value).decode() == '{"a":[0,1e-7],"\U0001f600":2,"\uff21":1e+21}'


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"resource": None}, "resource"), ({"bind_intent": None}, "bind_intent"), ({"x": 1}, "#/x")],
)
def test_a_description_of_no_possible_request_is_refused(change, cause):
    with pytest.raises(ProblemError, match=cause):
        identity_from_json(json.loads(VECTORS[3][0]) | change)


def test_the_command_needs_no_installation_and_makes_none(tmp_path):
    file, form, fingerprint = VECTORS[1]
    (path := tmp_path / "command.json").write_text(file)
    environment = os.environ | {
        "WORKBENCH_DATA": str(tmp_path / "data"),
        "DJANGO_SETTINGS_MODULE": "workbench.config.settings",
    }

    def run(*arguments, typed=""):
        command = [*WORKBENCH, "fingerprint", *arguments]
        done = subprocess.run(
            command, env=environment, cwd=ROOT, input=typed, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    assert run(path) == (0, f"{fingerprint}\n")
    path.write_text(file, encoding="utf-16")  # As PowerShell saves it.
    assert run("--canonical", path) == (0, form)
    assert run("-", typed='{"a": 1, "a": 2}') == (
        1,
        "-: The name 'a' appears twice in one object.\n",
    )
    assert list(tmp_path.iterdir()) == [path]
