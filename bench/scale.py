"""Time and peak memory at the usual size and at ten times it, under a memory cap (RLIMIT_DATA).

SPOOR names the binary. Needs GNU time, prlimit and 2 GB in TMPDIR. Each figure is one run of a fresh process, on
files that were just written. Exits 1 if a job fails or is cut short, or its cost grows more than fifteenfold.
"""

import argparse
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from time import perf_counter

from model import ANSWER
from rig import Failed, Rig, expect, fetch, positive, program, run_main, scratch, write

MAX_GROWTH = 15  # ten, and room for the noise of single runs
NEEDLE = "LAST_PARCEL_LIMIT"
ROW = "    total = total + price_of(basket, item) * quantity  # running sum\n"


@dataclass
class Cost:
    ms: float
    mib: float


Jobs = dict[str, Callable[[], Cost]]


def since(started: float, mib: float) -> Cost:
    return Cost((perf_counter() - started) * 1000, mib)


def call(rig: Rig, wanted: str, tool: str, **arguments: object) -> Cost:
    with rig.devbench(rig.project) as devbench:
        started = perf_counter()
        result = devbench.call(tool, **arguments)
        cost = since(started, devbench.mib("VmHWM"))
    if "Partial result" in result:
        raise Failed(f"a partial result after {cost.ms:.0f} ms and {cost.mib:.1f} MiB")
    expect(wanted, result)
    return cost


def run(rig: Rig, wanted: str, command: list[str]) -> Cost:
    return since(perf_counter(), rig.peak_mib(command, wanted))


def get(rig: Rig, wanted: str, route: str) -> Cost:
    with rig.gateway() as (gateway, url):
        started = perf_counter()
        expect(wanted, fetch(url + route).decode())
        return since(started, gateway.mib("VmHWM"))


def files(rig: Rig, count: int) -> Jobs:
    for n in range(count - 1):
        write(rig.project / f"part{n // 2000}/unit{n // 50}/step{n}.py", f"def step_{n}(basket):\n{ROW * 15}")
    write(rig.project / "zone/last.py", f"{NEEDLE} = 7\n")
    return {
        "search for a name": partial(call, rig, "zone/last.py:1", "search_code", query=NEEDLE),
        "search by words": partial(call, rig, "zone/last.py:1", "search_code", query="limit of the last parcel"),
        "list": partial(call, rig, "part0", "list_files"),
        "list by pattern": partial(call, rig, "last.py", "list_files", pattern="**/last.py"),
    }


def megabytes(rig: Rig, count: int) -> Jobs:
    rows = 1_000_000 // len(ROW)
    with (rig.project / "large.py").open("w") as file:
        file.writelines([ROW * rows] * count + [f"{NEEDLE} = 7\n"])
    last = rows * count + 1
    return {
        "read the start": partial(call, rig, ROW.strip(), "read_file", path="large.py"),
        "read the last line": partial(call, rig, NEEDLE, "read_file", path="large.py", start_line=last),
        "search": partial(call, rig, f"large.py:{last}", "search_code", query=NEEDLE),
    }


def tools(rig: Rig, count: int) -> Jobs:
    rig.run(rig.ask())  # creates the record, which is no part of the job
    rig.configure(rig.server(count))
    return {"ask": partial(run, rig, ANSWER, rig.ask())}


def sessions(rig: Rig, count: int) -> Jobs:
    rig.run(rig.ask())
    with closing(sqlite3.connect(rig.home / ".spoor/spoor.db")) as record:
        record.executescript(f"""
            PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN;
            WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
            INSERT INTO sessions (id, key, seq, updated)
            SELECT n, 'copy-' || n, seq, updated - n FROM copies, sessions WHERE id = 1;
            INSERT INTO events SELECT id, events.seq, ts, type, data FROM sessions CROSS JOIN events
            WHERE id > 1 AND session = 1;
            COMMIT; PRAGMA journal_mode=WAL;
        """)
    newest = json.dumps("copy-2")
    listing = [*rig.spoor, "sessions", "list", "--json"]
    return {
        "ask": partial(run, rig, ANSWER, rig.ask()),
        "sessions list": partial(run, rig, newest, listing),
        "GET /v1/sessions": partial(get, rig, newest, "/v1/sessions"),
    }


USUAL = {"files": (files, 10_000), "megabytes": (megabytes, 100), "tools": (tools, 100), "sessions": (sessions, 10_000)}


def measure(prepare: Callable[[Rig, int], Jobs], size: int, cap_mib: int) -> dict[str, Cost | str]:
    """The cost of each job, or why it has none."""
    costs: dict[str, Cost | str] = {}
    with scratch() as rig:
        rig.spoor[:0] = [program("prlimit"), f"--data={cap_mib << 20}"]
        jobs = prepare(rig, size)
        os.sync()  # or the first job would pay for writing all that out
        for name, job in jobs.items():
            try:
                costs[name] = job()
            except (Failed, OSError) as error:
                costs[name] = str(error)
    return costs


def report(name: str, usual: Cost | str, large: Cost | str) -> bool:
    cells = [f"{'FAILED':>26}" if isinstance(c, str) else f"{c.ms:11.1f} ms{c.mib:8.1f} MiB" for c in (usual, large)]
    if isinstance(usual, Cost) and isinstance(large, Cost):
        time, memory = large.ms / usual.ms, large.mib / usual.mib
        fine = max(time, memory) <= MAX_GROWTH
        note = f"time x{time:.1f}, memory x{memory:.1f}{'' if fine else ', GREW TOO FAST'}"
    else:
        fine, note = False, "; ".join(c for c in (usual, large) if isinstance(c, str))
    print(f"  {name:28}{''.join(cells)}   {note}", flush=True)
    return fine


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=positive, default=256, metavar="MIB", help="the memory cap (default 256)")
    parser.add_argument("--shrink", type=positive, default=1, metavar="N", help="divide every size by N")
    parser.add_argument("--only", choices=USUAL, action="append", help="may be repeated")
    options = parser.parse_args()
    fine = True
    for unit in options.only or USUAL:
        prepare, size = USUAL[unit]
        size = max(size // options.shrink, 2)
        print(f"{f'{unit}, within {options.cap} MiB':30}{size:26,}{size * 10:26,}", flush=True)
        usual, large = measure(prepare, size, options.cap), measure(prepare, size * 10, options.cap)
        for name in usual:
            fine &= report(name, usual[name], large[name])
    return fine


if __name__ == "__main__":
    run_main(main)
