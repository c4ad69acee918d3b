"""What the benchmarks share: a scratch project and home, and ways to run and measure a program. Linux only."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from model import ANSWER, FILE, MODEL, QUESTION, SOURCE, Json, Model

TOKEN = "dummy-token-for-benchmarks"
PATIENCE_SECONDS = 300
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Failed(Exception):
    """A run did not do its job, so it gives no figure."""


def expect(wanted: str, text: str) -> None:
    if wanted not in text:
        raise Failed(f"expected {wanted!r} in {text[-600:]!r}")


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Failed(f"cannot find the program {name}; see --help for what is needed")
    return os.path.abspath(path)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def fetch(url: str, body: bytes | None = None) -> bytes:
    request = urllib.request.Request(url, body, {"Authorization": f"Bearer {TOKEN}"})
    with LOOPBACK.open(request, timeout=PATIENCE_SECONDS) as response:
        return bytes(response.read())


def run_main(main: Callable[[], bool]) -> None:
    """Exits 0 if main reports that all went well."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that scratch files are removed
    try:
        sys.exit(0 if main() else 1)
    except (Failed, OSError) as error:
        sys.exit(f"failed: {error}")


@dataclass
class Service:
    """A Spoor that keeps running."""

    pid: int
    stdin: IO[str]
    stdout: IO[str]
    log: Path

    def line(self) -> str:
        if line := self.stdout.readline():
            return line
        raise Failed(f"spoor exited: {self.log.read_text()[:600]}")

    def mib(self, field: str) -> float:
        """VmRSS is the resident memory now, and VmHWM its peak."""
        return int(Path(f"/proc/{self.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024

    def send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.stdin, flush=True)

    def call(self, tool: str, **arguments: object) -> str:
        self.send(id=2, method="tools/call", params={"name": tool, "arguments": arguments})
        reply = json.loads(self.line())
        if "error" in reply or reply["result"].get("isError"):
            raise Failed(f"{tool}: {reply}")
        return str(reply["result"]["content"][0]["text"])


class Rig:
    def __init__(self, folder: Path, model: Model) -> None:
        self.folder, self.model = folder, model
        self.project, self.home, self.reads = folder / "project", folder / "home", folder / "reads"
        self.spoor = [program(os.environ.get("SPOOR", "spoor"))]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(folder), "LANG": "C.UTF-8"}
        write(self.project / FILE, SOURCE)
        self.configure()

    def server(self, tools: int = 1) -> list[str]:
        script = Path(__file__).resolve().with_name("mcp_server.py")
        return [sys.executable, str(script), str(self.project), str(self.reads), str(tools)]

    def configure(self, server: Sequence[str] = ()) -> None:
        """Without a server, Spoor uses its own file tools."""
        config: Json = {
            "models": {"providers": {"ollama": {"api": "ollama", "baseUrl": self.model.url}}},
            "agents": {"defaults": {"model": f"ollama/{MODEL}"}},
            "gateway": {"auth": {"token": TOKEN}},
        }
        if server:
            config["mcp"] = {"servers": {"bench": {"command": server[0], "args": server[1:]}}}
        write(self.home / ".spoor/spoor.json", json.dumps(config)).parent.chmod(0o700)

    @contextmanager
    def start(self, command: Sequence[str], **streams: Any) -> Iterator["subprocess.Popen[str]"]:
        """Nothing in the program's process group outlives the block."""
        with subprocess.Popen(
            command, cwd=self.project, env=self.env, text=True, start_new_session=True, **streams
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, command: Sequence[str]) -> str:
        with self.start(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            # A timeout in communicate() would poll for the exit, and so add to the time.
            signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))
            signal.alarm(PATIENCE_SECONDS)
            try:
                out, errors = process.communicate()
            finally:
                signal.alarm(0)
        if process.returncode:
            raise Failed(f"exit {process.returncode}: {errors[:600]} {out[-300:]}")
        return out

    def peak_mib(self, command: Sequence[str], wanted: str) -> float:
        """The peak of the largest process. Python's own wait4 would count the memory that the child had from Python."""
        report = self.folder / "peak"
        expect(wanted, self.run([program("time"), "-f%M", "-o", str(report), *command]))
        return int(report.read_text()) / 1024

    def ask(self) -> list[str]:
        return [*self.spoor, "ask", QUESTION]

    @contextmanager
    def served_read(self) -> Iterator[None]:
        """Fails unless the MCP server reads the file during the block."""
        self.reads.write_text("")
        yield
        if FILE not in self.reads.read_text():
            raise Failed("the MCP server never got the read")

    def time_answer(self, command: Sequence[str]) -> float:
        with self.served_read():
            return timed(lambda: expect(ANSWER, self.run(command)))

    @contextmanager
    def service(self, *args: str) -> Iterator[Service]:
        log, pipe = self.folder / "service.log", subprocess.PIPE
        with log.open("w") as errors, self.start([*self.spoor, *args], stdin=pipe, stdout=pipe, stderr=errors) as spoor:
            assert spoor.stdin and spoor.stdout
            yield Service(spoor.pid, spoor.stdin, spoor.stdout, log)

    @contextmanager
    def devbench(self, root: Path) -> Iterator[Service]:
        with self.service("devbench", "--root", str(root)) as server:
            about = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
            server.send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **about})
            server.line()
            server.send(method="notifications/initialized")
            yield server

    @contextmanager
    def gateway(self) -> Iterator[tuple[Service, str]]:
        with self.service("gateway", "run", "--port", "0") as gateway:
            yield gateway, next(word for word in gateway.line().split() if word.startswith("http://"))


@contextmanager
def scratch(window: int = 8192) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="spoor-bench-") as folder, Model(window) as model:
        try:
            yield Rig(Path(folder), model)
        finally:
            model.shutdown()
