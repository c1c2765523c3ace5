import subprocess
import sys

from drill.sabotage import SABOTAGE, sabotaged
from tests.support.processes import ROOT


def test_the_promises_hold_through_a_short_drill():
    finished = subprocess.run(
        [sys.executable, "-m", "drill", "--faults", "12", "--actions", "500"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=900,
    )

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.count("Kept:") == 6
    for outcome in ("review.approve", "answered 409", "audited", "paid", "crash_the_database"):
        assert outcome in finished.stdout


def test_each_safeguard_that_the_drill_can_remove_is_still_where_it_looks(tmp_path):
    for name, (file, line, _replacement) in SABOTAGE.items():
        assert line not in (sabotaged(ROOT, tmp_path / name, name) / file).read_text()
