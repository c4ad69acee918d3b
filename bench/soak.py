"""A long run of one gateway with senders, children, streams and faults. Usage: SPOOR=path soak.py

It fails if an acknowledged turn is not in the record after a final kill, if a call ran twice, or if memory or
descriptors end more than 20% from their level after the first tenth. As root it also fills the disk.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from model import FILE, MODEL, SOURCE, Json
from rig import TOKEN, Failed, Rig, Service, fetch, positive, run_main, scratch, write

FAULT_SECONDS = 0.1


class Soak:
    def __init__(self, rig: Rig, senders: int, seed: int) -> None:
        self.rig, self.home, self.random = rig, rig.home / ".spoor", random.Random(seed)
        self.tokens = [f"dummy-token-of-sender-{n}" for n in range(senders)]
        self.numbers, self.model_down = itertools.count(1), False
        self.acknowledged: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.gateway: Service
        self.url = ""
        rig.model.play = self.play

    def configure(self) -> None:
        command, *args = self.rig.server()
        senders = {f"s{n}": {"token": token} for n, token in enumerate(self.tokens)}
        config = {
            "models": {"providers": {"ollama": {"baseUrl": self.rig.model.url}}},
            "agents": {"defaults": {"model": f"ollama/{MODEL}", "evidence": {"require": "none"}}},
            "gateway": {"auth": {"token": TOKEN, "senders": senders}},
            "tools": {"alsoAllow": ["sessions_spawn"]},
            "mcp": {"servers": {"devbench": {"builtin": "devbench"}, "bench": {"command": command, "args": args}}},
        }
        write(self.home / "draft", json.dumps(config)).rename(self.home / "spoor.json")

    def play(self, request: Json) -> Json | str:
        """One call a turn. Each to the MCP server has a path of its own, so that its log shows a repeat."""
        last, number = request["messages"][-1], next(self.numbers)
        if self.model_down:
            raise ConnectionError
        if last["role"] == "tool" or "Report of child" in last["content"]:
            return f"Answer {number}"
        if last["content"].endswith("with a child"):
            return {"name": "sessions_spawn", "arguments": {"task": "Read the settings."}}
        if number % 2:
            return {"name": "devbench__search_code", "arguments": {"query": "How long is a basket kept?"}}
        return {"name": "bench__read_file", "arguments": {"path": f"{FILE}#{number}"}}

    def send(self, token: str, method: str, path: str, body: Json | None, stream: bool, hang_up: bool = False) -> str:
        headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream" if stream else "application/json"}
        with closing(http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=120)) as link:
            link.request(method, path, json.dumps(body) if body else None, headers)
            if hang_up:
                return ""
            response = link.getresponse()
            return response.read().decode() if response.status == 200 else ""

    def turn(self, n: int) -> None:
        """Asks until the turn is acknowledged."""
        token, key = self.tokens[n % len(self.tokens)], f"k{n // 1000}"
        for attempt in range(1000):
            question, stream = f"Question {n}.{attempt}" + " with a child" * (n % 11 == 0), n % 3 == 0
            text = self.send(token, "POST", "/v1/turns", {"message": question, "session": key}, stream)
            if text := text.partition("event: turn\ndata: ")[2] if stream else text:
                self.acknowledged[question] = json.loads(text)["answer"]
                if n % 7 == 0:
                    self.send(token, "GET", f"/v1/sessions/{key}/events?after=999999", None, True, n % 2 == 0)
                self.counts["streams"] += stream + (n % 7 == 0)
                return
            self.counts["refused"] += 1
            time.sleep(0.05)
        raise Failed("the gateway does not come back")

    @contextmanager
    def kill_server(self) -> Iterator[None]:
        for children in Path(f"/proc/{self.gateway.pid}/task").glob("*/children"):
            with suppress(OSError):
                for pid in children.read_text().split():
                    os.kill(int(pid), signal.SIGKILL)
        yield

    @contextmanager
    def kill_model(self) -> Iterator[None]:
        self.model_down = True
        yield
        self.model_down = False

    @contextmanager
    def fail_writes(self) -> Iterator[None]:
        most = resource.RLIM_INFINITY
        resource.prlimit(self.gateway.pid, resource.RLIMIT_FSIZE, (self.random.randrange(400_000), most))
        yield
        resource.prlimit(self.gateway.pid, resource.RLIMIT_FSIZE, (most, most))

    @contextmanager
    def fill_disk(self) -> Iterator[None]:
        with (self.home / "filler").open("wb") as filler:
            for size in (max(shutil.disk_usage(self.home).free - 2**20, 1), 4096):
                with suppress(OSError):
                    while True:
                        os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, size)
        yield
        (self.home / "filler").unlink()

    @contextmanager
    def hold_reader(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.home / "spoor.db", isolation_level=None)) as reader:
            reader.execute("BEGIN").execute("SELECT count(*) FROM sessions").fetchall()
            yield

    @contextmanager
    def break_config(self) -> Iterator[None]:
        write(self.home / "spoor.json", "{")
        yield
        self.configure()

    @contextmanager
    def deploy(self) -> Iterator[None]:
        write(self.rig.folder / "next" / FILE, SOURCE)
        old = self.rig.project.rename(self.rig.folder / "old")
        (self.rig.folder / "next").rename(self.rig.project)
        shutil.rmtree(old)
        yield

    @contextmanager
    def hang_up(self) -> Iterator[None]:
        for token in self.tokens:
            self.send(token, "POST", "/v1/turns", {"message": "Gone with a child"}, self.random.random() < 0.5, True)
        yield

    def inject(self, faults: int, turns: int, done: threading.Event) -> None:
        kinds = [self.kill_server, self.kill_model, self.fail_writes, self.hold_reader, self.break_config]
        kinds += [self.deploy, self.hang_up] + [self.fill_disk] * os.path.ismount(self.home)
        for n in range(faults):
            while len(self.acknowledged) < n * turns / faults and not done.is_set():
                time.sleep(0.01)
            with self.random.choice(kinds)():
                time.sleep(FAULT_SECONDS)
            self.counts["faults"] += 1

    def level(self, pool: ThreadPoolExecutor, numbers: range) -> tuple[float, float]:
        """Runs turns. It returns the median memory over the last thousand, and the descriptors that are left open."""
        memory = [self.gateway.mib("VmRSS") for _ in pool.map(self.turn, numbers)]
        return statistics.median(memory[-1000:]), self.descriptors()

    def descriptors(self) -> int:
        deadline = time.monotonic() + 60
        while b"\nspoor_requests_in_progress 0\n" not in fetch(f"{self.url}/metrics"):
            if time.monotonic() > deadline:
                raise Failed("the gateway never becomes idle")
            time.sleep(0.1)
        return len(os.listdir(f"/proc/{self.gateway.pid}/fd"))

    def lost(self) -> int:
        recorded, asked = {}, {}
        with closing(sqlite3.connect(self.home / "spoor.db")) as record:
            query = (
                "SELECT session, type, data FROM events WHERE type IN ('turn.started', 'turn.ended', 'child.spawned')"
            )
            for session, kind, data in record.execute(f"{query} ORDER BY session, seq"):
                if kind == "turn.started":
                    asked[session] = json.loads(data)["question"]
                elif kind == "turn.ended":
                    recorded[asked[session]] = json.loads(data)["answer"]
                self.counts["children"] += kind == "child.spawned"
        return sum(recorded.get(question) != answer for question, answer in self.acknowledged.items())


def own_disk(folder: Path, at_exit: Callable[..., object]) -> None:
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=400m,mode=700", "tmpfs", folder], capture_output=True
    ).returncode:
        print("cannot mount a tmpfs, so the disk is never filled")
    else:
        at_exit(subprocess.run, ["umount", "--lazy", folder])


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("turns", 20_000), ("senders", 20), ("faults", 500), ("seed", 1)):
        parser.add_argument(f"--{name}", type=positive, default=default)
    options, done, started = parser.parse_args(), threading.Event(), time.monotonic()
    with scratch() as rig, ExitStack() as stack:
        soak, tenth = Soak(rig, options.senders, options.seed), options.turns // 10
        own_disk(soak.home, stack.callback)
        soak.configure()
        with rig.gateway() as (soak.gateway, soak.url), ThreadPoolExecutor(options.senders + 1) as pool:
            faults = pool.submit(soak.inject, options.faults, options.turns, done)
            try:
                early, late = soak.level(pool, range(tenth)), soak.level(pool, range(tenth, options.turns))
            finally:
                done.set()
            faults.result()
        lost, reads = soak.lost(), rig.reads.read_text().split()
    repeated = sum(count > 1 for path, count in Counter(reads).items() if "#" in path)
    print(f"{len(soak.acknowledged)} turns acknowledged in {time.monotonic() - started:.0f} s; {dict(soak.counts)}")
    print(f"lost turns {lost}; repeated calls {repeated} of {len(reads)}")
    for name, before, after in zip(("resident MiB", "descriptors"), early, late, strict=True):
        print(f"{name}: {before:.0f} after {tenth} turns, {after:.0f} at the end")
    return lost + repeated == 0 and all(abs(b - a) <= 0.2 * a for a, b in zip(early, late, strict=True))


if __name__ == "__main__":
    run_main(main)
