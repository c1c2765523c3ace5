import argparse
import json
import os
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.scale import TRIAL
from workbench.config import environment

NAMES = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\nSIZE = " in path.read_text()
)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    add = parser.add_argument
    add("--only", choices=NAMES, action="append", help="run just this benchmark; may be repeated")
    add("--skip", choices=["normal", "large"], help="leave out whatever needs this size of agency")
    add("--json", type=Path, metavar="FILE", help="save the results")
    add("--keep", type=Path, metavar="DIR", help="keep the agencies here, for other runs today")
    add("--prepare", action="store_true", help="only make the agencies and install the peers")
    add("--trial", action="store_true", help="run at a tiny scale, to see that everything works")
    options = parser.parse_args()
    if options.prepare and not options.keep:
        parser.error("--prepare needs --keep, or what it makes would be thrown away")
    return options


def main() -> None:
    options = arguments()
    if options.trial:
        os.environ[TRIAL] = "1"
    os.environ["DJANGO_SETTINGS_MODULE"] = "workbench.config.settings"
    environment.lend_missing_keys()
    django.setup()

    from benchmarks import rivals
    from benchmarks.run import Run, sizes_of
    from benchmarks.stock import Stock

    modules = [import_module(f"benchmarks.{name}") for name in options.only or NAMES]
    modules.sort(key=lambda module: not getattr(module, "ONLY_READS", False))
    with TemporaryDirectory() as scratch:
        stock = Stock(options.keep or Path(scratch), Path(scratch))
        for size in sorted({size for each in modules for size in sizes_of(each)} - {options.skip}):
            stock.original(size)
        if options.prepare:
            rivals.install()
            return
        run = Run(stock, skipped_size=options.skip)
        for module in modules:
            run.add(module)
            if options.json:
                options.json.write_text(json.dumps(run.records(), indent=2) + "\n")
    print(run.summary())
    sys.exit(bool(run.failed))


main()
