import argparse
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from drill.evidence import Evidence
from drill.installation import installed
from drill.running import Plan, drill
from drill.sabotage import SABOTAGE, sabotaged

ROOT = Path(__file__).parents[1]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/drill", description=sys.modules["drill"].__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=20, help="how many to inject (%(default)s)")
    parser.add_argument("--actions", type=int, default=800, help="the least to take (%(default)s)")
    parser.add_argument("--without", choices=SABOTAGE, help="run a copy that lacks this safeguard")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the databases and logs here")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} already exists.")

    with ExitStack() as stack:
        directory = (options.keep or Path(stack.enter_context(TemporaryDirectory()))).absolute()
        source = sabotaged(ROOT, directory / "copy", options.without) if options.without else ROOT
        agency = stack.enter_context(installed(directory / "agency", source))
        payer = stack.enter_context(installed(directory / "payer", ROOT))
        plan = Plan(options.seed, options.faults, options.actions)
        uvloop.run(drill(plan, agency, payer, Evidence(directory)))
        checker = [sys.executable, "-m", "drill.checker", directory]
        return subprocess.run(
            [*checker, agency.database_url, payer.database_url], cwd=ROOT
        ).returncode


sys.exit(main())
