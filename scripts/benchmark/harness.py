"""Time one contender at a time, each in a forked process, so that none leaves threads spinning for the next."""

import math
import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from shiftod import set_progress

_FEWEST_RUNS, _MOST_RUNS = 3, 200
_ENOUGH_SECONDS = 0.25
_MORE_TURNS, _SHORT_SECONDS = 2, 0.6
_LONG_SECONDS = 1.0  # such a run varies little, so two are enough
_LONG_PEER_SECONDS = 4.0  # warming up is no great share of such a run, so one is enough
_COMPILING_SECONDS = 20.0  # a shorter first run of ours may have been mostly compiling
_UNNOTICED_SECONDS = 1e-3  # no user waits for such a job, so it has no target


@dataclass(frozen=True)
class Contender:
    """`run` is timed on what `prepare` makes of the input. Its time counts `factor` times."""

    run: Callable[[Any], object]
    prepare: Callable[[Any], Any] = lambda data: data
    factor: float = 1


@dataclass(frozen=True)
class Case:
    """One row of the table. Put the likely fastest peer first, as slower ones are cut short."""

    job: str
    input: str
    load: Callable[[], Any]
    ours: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    target: float = 2  # NaN for none
    avx2_target: float | None = None  # with one, the row is also in the table of --avx2


def _time_runs(contender: Contender, data: Any, once_above: float, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    set_progress(False)
    argument = contender.prepare(data)
    pipe.send("ready")
    seconds: list[float] = []
    while len(seconds) < _MOST_RUNS and (len(seconds) < _FEWEST_RUNS or sum(seconds[1:]) < _ENOUGH_SECONDS):
        started = time.perf_counter()
        contender.run(argument)
        seconds.append(time.perf_counter() - started)
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        pipe.send((min(seconds) * contender.factor, peak / 1024))
        if min(seconds) > (_LONG_SECONDS if len(seconds) > 1 else once_above):
            break
    pipe.send(None)


def least_time(contender: Contender, data: Any, once_above: float, to_beat: float = math.inf) -> tuple[float, float]:
    """The least seconds of several runs, and the peak megabytes. Gives up on one that is far behind."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=_time_runs, args=(contender, data, once_above, theirs))
    child.start()
    theirs.close()
    ours.recv()
    best, runs = (math.inf, math.nan), 0
    patience = None if math.isinf(to_beat) else 1.2 * to_beat / contender.factor + 0.3
    while ours.poll(patience) and (latest := ours.recv()):
        best, runs = (latest[0], latest[1] if runs == 0 else best[1]), runs + 1
        if runs > 1 and best[0] > 1.5 * to_beat:
            break
    child.kill()
    child.join()
    return best


def measure(case: Case) -> dict[str, Any]:
    """A row of the table."""
    data = case.load()
    seconds, peak = least_time(case.ours, data, _COMPILING_SECONDS)
    peer, peer_seconds = "", math.inf
    for name, contender in case.peers.items():
        if (taken := least_time(contender, data, _LONG_PEER_SECONDS, peer_seconds)[0]) < peer_seconds:
            peer, peer_seconds = name, taken
    # A shared machine has slow spells that outlast a short job's runs, so the two take more turns.
    for _ in range(_MORE_TURNS if peer and peer_seconds / case.peers[peer].factor + seconds < _SHORT_SECONDS else 0):
        seconds = min(seconds, least_time(case.ours, data, _COMPILING_SECONDS)[0])
        peer_seconds = min(peer_seconds, least_time(case.peers[peer], data, _LONG_PEER_SECONDS)[0])
    peer_seconds = peer_seconds if peer else math.nan
    target = math.nan if seconds < _UNNOTICED_SECONDS else case.target
    ours = {"job": case.job, "input": case.input, "seconds": seconds, "peak_mb": round(peak)}
    return ours | {"peer": peer, "peer_seconds": peer_seconds, "ratio": peer_seconds / seconds, "target": target}
