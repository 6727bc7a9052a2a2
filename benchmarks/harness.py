"""Times hsym and a peer on the same job, in the same run."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

Job = Callable[[], object]
_REPEAT_FOR_SECONDS = 3.0
_MOST_REPEATS = 5


@dataclass(frozen=True)
class Case:
    """`prepare` does the untimed set-up, and returns our job and the peer's. Each raises if its answer is wrong.

    `target` is the wanted ratio of the peer's time to ours. A job that needs more than `cap` seconds is stopped.
    """

    name: str
    peer: str
    target: float
    prepare: Callable[[], tuple[Job, Job]]
    cap: float = 60.0


def best_time(case, side):
    """The shortest wall time of a few runs, in a process of its own. None if the first run reached the cap."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_repeat, args=(case, side, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()  # the set-up is done
        times = []
        while ours.poll(case.cap):
            if (seconds := ours.recv()) is None:
                break
            times.append(seconds)
        return min(times, default=None)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.join()


def _repeat(case, side, pipe):
    job = case.prepare()[side]
    pipe.send("ready")
    began = time.perf_counter()
    for _ in range(_MOST_REPEATS):
        started = time.perf_counter()
        job()
        pipe.send(time.perf_counter() - started)
        if time.perf_counter() - began > _REPEAT_FOR_SECONDS:
            break
    pipe.send(None)
    time.sleep(60)
