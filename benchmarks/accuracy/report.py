"""The accuracy benchmark's figures, as Markdown tables.

`runs` maps each case to its tools, and each tool to a dict of figures for each split.
"""

from statistics import mean, median

from benchmarks.accuracy.suite import KINDS, MISCLASSIFIED, PUBLISHED, kind
from benchmarks.harness import print_table

PEERS = {"catboost": "CatBoost", "realmlp": "RealMLP", "mlp": "scikit-learn MLP"}
SHARES = {
    "covered": "90% interval covers",
    "top": "In the top tenth",
    "calibration": "Calibration error",
    "flagged": "Flagged",
}


def report(runs):
    figures = {case: compared(case, run) for case, run in runs.items()}
    wide = {case: each for case, each in figures.items() if case.wide}
    classic = {case: each for case, each in figures.items() if not case.wide}
    groups = {}
    for name, suite in ("Wide", wide), ("Classic", classic):
        groups[name] = suite
        groups[f"{name}, tuned on"] = {c: each for c, each in suite.items() if not c.apart}
        groups[f"{name}, set apart"] = {c: each for c, each in suite.items() if c.apart}
    for name in KINDS:
        groups[f"Both, {name}"] = {c: each for c, each in figures.items() if kind(c) == name}
    groups = {name: list(group.values()) for name, group in groups.items() if group}
    report_ratios(groups)
    report_honesty(groups)
    report_tables("The wide suite", wide)
    report_tables("The classic suite", classic)
    report_published(runs)


def compared(case, run):
    """ravine's mean figures, and each peer's with ravine's error and time on the same splits."""
    figures = {tool: averages(fits[: case.splits]) for tool, fits in run.items()}
    for tool in run.keys() & PEERS:
        own = averages(run["ravine"][: len(run[tool])])
        figures[tool]["ratio"] = own["error"] / figures[tool]["error"]
        figures[tool]["own_seconds"] = own["seconds"]
    return figures


def averages(fits):
    return {name: mean(fit[name] for fit in fits) for name in fits[0]}


def report_ratios(groups):
    rows = []
    for tool, title in PEERS.items():
        for name, group in groups.items():
            if peers := [each[tool] for each in group if tool in each]:
                rows.append([title, name, *ratios(peers)])
    header = ["Peer", "Tables", "Won", "Error: median", "worst", "CPU time: median", "worst"]
    header += ["in all"]
    print_table("ravine's figure over the peer's", header, rows)
    rows = []
    for name, group in groups.items():
        files, peaks = ([each["ravine"][figure] for each in group] for figure in ("file", "peak"))
        rows.append([name, median(files), max(files), round(median(peaks)), round(max(peaks))])
    header = ["Tables", "Model file: median", "largest", "Peak memory: median", "largest"]
    print_table("Megabytes", header, rows)


def ratios(peers):
    errors = [each["ratio"] for each in peers]
    times = [each["own_seconds"] / each["seconds"] for each in peers]
    ours, theirs = (sum(each[name] for each in peers) for name in ("own_seconds", "seconds"))
    won = f"{sum(ratio < 1 for ratio in errors)} of {len(peers)}"
    worst = f"{max(errors):.3f}"
    return won, f"{median(errors):.3f}", worst, median(times), max(times), ours / theirs


def report_honesty(groups):
    rows = []
    for name, group in groups.items():
        own = [each["ravine"] for each in group]
        stated = [each["validation"] / each["error"] for each in own]
        shares = [[each[figure] for each in own if figure in each] for figure in SHARES]
        spread = f"{median(stated):.2f} ({min(stated):.2f} to {max(stated):.2f})"
        rows.append([name, spread, *(percent(mean(each) if each else None) for each in shares)])
    header = ["Tables", "Validation / test error", *SHARES.values()]
    print_table("The truth about the error (median ratio; mean shares)", header, rows)


def report_tables(title, suite):
    peers = [tool for tool in PEERS if any(tool in each for each in suite.values())]
    rows = []
    for case, tools in suite.items():
        own = tools["ravine"]
        rows.append(
            [
                case.name + " †" * case.apart,
                kind(case),
                shown(case, own["error"]),
                *(f"{tools[p]['ratio']:.3f}" if p in tools else "" for p in peers),
                own["seconds"],
                tools.get("catboost", {}).get("seconds", ""),
                own["file"],
                own["validation"] / own["error"],
                percent(own.get("covered")),
                percent(own.get("calibration")),
            ]
        )
    header = ["Table", "Kind", "Error", *(f"/ {PEERS[tool]}" for tool in peers), "CPU s"]
    header += ["CatBoost's", "File MB", "Validation / test", "Covers", "Calibration"]
    print_table(f"{title} († set apart)", header, rows)


def report_published(runs):
    rows = [
        [case.name, len(fits), shown(case, averages(fits)["error"]), PUBLISHED[case.name]]
        for case, run in runs.items()
        if case.name in PUBLISHED and len(fits := run["ravine"]) > case.splits
    ]
    print_table("RMS error on all splits", ["Table", "Splits", "ravine", "Published"], rows)


def shown(case, error):
    return f"{error:.2%}" if case.measure == MISCLASSIFIED else f"{error:.5g}"


def percent(share):
    return "" if share is None else f"{share:.1%}"
