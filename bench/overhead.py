"""Spoor's own cost beside its targets, as ratios to floors that are timed in turn with it.

SPOOR names the binary. Needs GNU time, rg, and go for its source tree. Exits 1 if a target is missed.
"""

import argparse
import json
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from model import ANSWER, QUESTION
from rig import Failed, Rig, expect, fetch, positive, program, run_main, scratch, timed

SEARCHES = {"literal": ("DefaultMaxHeaderBytes", "server.go:"), "regex": (r"func \w+BasicAuth\(", "request.go:")}


@dataclass
class Figure:
    name: str
    value: float
    target: float
    times: str = ""


def ratio(name: str, target: float, ours: Callable[[], object], floor: Callable[[], object], rounds: int) -> Figure:
    """The median of paired runs, after one pair that warms both up."""
    pairs = [(timed(ours) * 1000, timed(floor) * 1000) for _ in range(rounds + 1)][1:]
    times = f"{median(a for a, _ in pairs):.1f} ms / {median(b for _, b in pairs):.1f} ms"
    return Figure(name, median(a / b for a, b in pairs), target, times)


def one_shot(rig: Rig, rounds: int) -> Iterator[Figure]:
    rig.configure(rig.server())
    ours, floor = partial(rig.time_answer, rig.ask()), partial(rig.run, rig.server())
    yield ratio("ask / start of its MCP server", 1.5, ours, floor, rounds)
    rig.configure()
    yield Figure("ask with its own file tools, peak MiB", rig.peak_mib(rig.ask(), ANSWER), 28)


def gateway(rig: Rig, rounds: int, turns: int) -> Iterator[Figure]:
    with rig.gateway() as (process, url), closing(sqlite3.connect(rig.folder / "floor.db")) as store:
        store.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE events (data)")

        def turn(**fields: str) -> None:
            outcome = json.loads(fetch(f"{url}/v1/turns", json.dumps({"message": QUESTION, **fields}).encode()))
            if outcome["verdict"] != "verified":
                raise Failed(f"the turn was not verified: {outcome}")

        def floor() -> None:
            for body in list(rig.model.requests)[-2:]:
                fetch(f"{rig.model.url}/api/chat", body)
            for _ in range(5):
                with store:
                    store.execute("INSERT INTO events VALUES (?)", ["x" * 1000])

        yield ratio("warm turn / two requests and five commits", 2.5, turn, floor, rounds * 6)
        long, short = partial(turn, session="long"), partial(turn, session="short")
        for go_on in [short] * (turns // 10) + [long] * turns:
            go_on()
        yield ratio(f"turn {turns:,} / turn {turns // 10:,} of a session", 1.5, long, short, rounds * 3)
        yield Figure("gateway, resident MiB", process.mib("VmRSS"), 50)


def search(rig: Rig, rounds: int) -> Iterator[Figure]:
    source = Path(subprocess.check_output([program("go"), "env", "GOROOT"], text=True).strip(), "src")
    rg = program("rg")
    with rig.devbench(source) as devbench:

        def ours(query: str, hit: str, regex: bool) -> None:
            result = devbench.call("search_code", query=query, regex=regex)
            expect(hit, result)
            if "Partial result" in result:
                raise Failed("the search ran out of time before the end of the tree")

        def ripgrep(query: str, hit: str, regex: bool) -> None:
            expect(hit, rig.run([rg, "-n", "-e" if regex else "-F", query, str(source)]))

        for kind, (query, hit) in SEARCHES.items():
            job = query, hit, kind == "regex"
            yield ratio(f"{kind} search / ripgrep", 1.5, partial(ours, *job), partial(ripgrep, *job), rounds)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=15, help="pairs of runs; more for turns (default 15)")
    parser.add_argument("--turns", type=positive, default=1000, help="turns in the long session (default 1000)")
    options = parser.parse_args()
    met = True
    print(f"{'':44}{'value':>8}{'target':>8}")
    for part in (one_shot, partial(gateway, turns=options.turns), search):
        with scratch() as rig:
            for figure in part(rig, options.rounds):
                outcome = "met" if figure.value <= figure.target else "MISSED"
                met &= outcome == "met"
                print(f"{figure.name:44}{figure.value:8.2f}{figure.target:8}  {outcome:8}{figure.times}", flush=True)
    return met


if __name__ == "__main__":
    run_main(main)
