"""python -m benchmarks.accuracy --data FOLDER --peers PYTHON"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.accuracy.report import report
from benchmarks.accuracy.small import report_small
from benchmarks.accuracy.suite import PUBLISHED, cases, read, test_rows
from benchmarks.harness import Peer, free_blas

REALMLP_ROWS = 2000  # it is too slow for longer tables, or for more than the first split


def main():
    options = parse()
    chosen = [
        case
        for case in cases(options.data.absolute())
        if not options.tables or case.name in options.tables
    ]
    chosen = chosen[options.part[0] - 1 :: options.part[1]]
    results = options.results or Path(mkdtemp())
    results.mkdir(parents=True, exist_ok=True)
    runs = {case: {} for case in chosen}  # by tool: a dict of figures for each split
    with Peer(options.peers, "benchmarks.accuracy.with_peers") as peer:
        print(peer.version or f"The peers are absent: {peer.absence}.")
        for case in chosen:
            for tool in tools(case):
                path = results / f"{case.name}.{tool}.json"
                if not path.exists() and tool in options.tools and (peer or tool == "ravine"):
                    print(f"Fitting {case.name} with {tool}", file=sys.stderr)
                    path.write_text(json.dumps(fit(tool, case, peer, options.quick)))
                if path.exists():
                    runs[case][tool] = json.loads(path.read_text())
    report({case: run for case, run in runs.items() if "ravine" in run})
    if not (options.tables or options.quick):
        report_small(options.data.absolute(), options.peers)


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = ["ravine", "catboost", "mlp", "realmlp"]
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--peers", help="a Python that has CatBoost, scikit-learn, pytabkit and SMT"
    )
    parser.add_argument("--tables", nargs="+", help="by default, all")
    parser.add_argument("--tools", nargs="+", choices=everything, default=everything)
    parser.add_argument("--results", type=Path, help="a folder of results to keep and carry on")
    quick = "leave out the small tables, and the splits that only published figures need"
    parser.add_argument("--quick", action="store_true", help=quick)
    part = "take every Nth table from the Kth on, so that N processes can fill one --results folder"
    parser.add_argument("--part", type=int, nargs=2, metavar=("K", "N"), default=(1, 1), help=part)
    return parser.parse_args()


def tools(case):
    small = len(read(case)) < REALMLP_ROWS
    return ["ravine", "catboost"] + ["mlp"] * (not case.wide) + ["realmlp"] * small


def fit(tool, case, peer, is_quick):
    """The tool's figures on each split."""
    if tool != "ravine":
        splits = 1 if tool == "realmlp" else case.splits
        return [peer("run", tool, case, number) for number in range(splits)]
    takes_all = case.name in PUBLISHED and not is_quick
    splits = len(test_rows(case.data, case.name)) if takes_all else case.splits
    with Peer(sys.executable, "benchmarks.accuracy.with_ravine") as own:
        return [own("run", case, number) for number in range(splits)]


free_blas()
main()
