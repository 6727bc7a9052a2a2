"""Runs every benchmark, or those whose name holds a given word, and prints a Markdown table."""

import importlib
import sys
from pathlib import Path

from harness import best_time


def row(case):
    try:
        ours, theirs = best_time(case, 0), best_time(case, 1)
    except EOFError:
        return f"| {case.name} | {case.peer} | raised an error | | | {case.target:g} | no |"
    if ours is None:
        return f"| {case.name} | {case.peer} | > {case.cap:g} | | | {case.target:g} | no |"
    over, ratio = "> " if theirs is None else "", (theirs or case.cap) / ours
    times = f"{ours:.3g} | {over}{theirs or case.cap:.3g} | {over}{float(f'{ratio:.3g}'):g}"
    return f"| {case.name} | {case.peer} | {times} | {case.target:.3g} | {'yes' if ratio >= case.target else 'no'} |"


def main(words):
    print("| Work | Peer | hsym, s | Peer, s | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- | --- |")
    afterwards = []
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        module = importlib.import_module(path.stem)
        chosen = [case for case in module.CASES if not words or any(w in f"{path.stem} {case.name}" for w in words)]
        for case in chosen:
            print(row(case), flush=True)
        if hasattr(module, "memory") and (not words or any(w in f"{path.stem} memory" for w in words)):
            afterwards.append(module.memory)
    for measure in afterwards:
        print(f"\n{measure()}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
