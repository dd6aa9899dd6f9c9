"""How well rocwise's 95% limits and 5% tests keep their word: the tables of docs/coverage.md.

To add a part, write a module in `coverage_study` with a `report(study)`, and list it in `PARTS`.
"""

import argparse
from pathlib import Path

from coverage_study import additions, areas, cutoffs, decisions, global_tests, shapes
from coverage_study.cells import Study
from coverage_study.populations import SETS

PARTS = {
    "areas": areas,
    "tests": global_tests,
    "cutoffs": cutoffs,
    "decisions": decisions,
    "shapes": shapes,
    "additions": additions,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--populations", choices=SETS, default="reporting")
    parser.add_argument("--data-sets", type=int, default=2000, help="for each cell")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another rocwise's root")
    options = parser.parse_args()
    against = options.against and options.against.resolve()
    if against and not (against / "src" / "rocwise").is_dir():
        parser.error(f"{against} holds no src/rocwise.")
    study = Study(options.populations, options.data_sets, options.processes, against)
    for name in options.parts:
        print(f"\n## {name}", flush=True)
        PARTS[name].report(study)


if __name__ == "__main__":
    main()
