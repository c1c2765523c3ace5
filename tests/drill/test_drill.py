import subprocess
import sys

import pytest

from drill.checker.promises import no_stale_authority
from drill.sabotage import SABOTAGE, sabotaged
from tests.support.processes import ROOT


def drill(*arguments):
    command = [sys.executable, "-m", "drill", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)


@pytest.mark.slow
def test_the_promises_hold_through_a_short_drill():
    finished = drill("--faults", "12", "--actions", "500")

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.count("Kept:") == 6
    for outcome in ("review.approve", "answered 409", "audited", "paid", "crash_the_database"):
        assert outcome in finished.stdout


@pytest.mark.slow
@pytest.mark.parametrize("safeguard", SABOTAGE)
def test_the_checker_fails_a_product_that_lacks_a_safeguard(safeguard):
    finished = drill("--without", safeguard, "--faults", "0", "--actions", "400")

    assert finished.returncode == 1, finished.stdout + finished.stderr
    assert f"times: {no_stale_authority.__doc__}" in finished.stdout, finished.stderr


def test_each_safeguard_that_the_drill_can_remove_is_still_where_it_looks(tmp_path):
    for name, (file, line, _replacement) in SABOTAGE.items():
        assert line not in (sabotaged(ROOT, tmp_path / name, name) / file).read_text()
