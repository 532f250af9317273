"""python -m benchmarks.speed --data FOLDER [--peers PYTHON] [--only PART ...]"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import Peer, free_blas, one_core
from benchmarks.speed import alone, epochs, goals

PARTS = "goal", "unseen", "full", "adam", "online", "sgemm", "threads", "memory", "limits", "nist"


def main():
    parser = argparse.ArgumentParser(description="Time ravine's training beside its peers'.")
    parser.add_argument("--data", type=Path, required=True, help="holds tables/ and splits/")
    parser.add_argument("--peers", metavar="PYTHON", help="a Python with benchmarks/peers.txt")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    free_blas()
    parts, data = options.only, options.data
    needed = {name: kind[2] for name, kind in epochs.KINDS.items()}
    needed |= dict.fromkeys(("goal", "unseen"), goals.PEERS)
    with one_core(), ExitStack() as stack:
        peers = {}
        for name in sorted({name for part in parts for name in needed.get(part, ())}):
            module = f"benchmarks.speed.peers.with_{name}"
            peers[name] = peer = stack.enter_context(Peer(options.peers, module))
            print(f"{name}: {peer.version or f'absent ({peer.absence})'}", flush=True)
        if "goal" in parts:
            goals.compare(data, peers, goals.TABLES)
            goals.stalls(data)
        if "unseen" in parts:
            goals.compare(data, peers, goals.UNSEEN_TABLES)
        for kind in epochs.KINDS:
            if kind in parts:
                epochs.compare(kind, peers)
        if "sgemm" in parts:
            epochs.against_sgemm()
    if "threads" in parts:
        alone.threads(data)
    if "memory" in parts:
        alone.memory()
    if "limits" in parts:
        alone.limits()
    if "nist" in parts:
        alone.certified(data)


main()
