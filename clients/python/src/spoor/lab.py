"""Spoor in a scratch home."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, Unpack

from .client import Client
from .shapes import Attachment, SpoorError, ToolEvent, Turn, TurnOptions, check_options, unless_failed

_START_SECONDS = 60
_STOP_SECONDS = 15


class Lab:
    """Runs the spoor binary on a project, with a config and a record of its own that go when the lab does.

    `model` is PROVIDER/ID; without it Spoor takes the best one that Ollama has. `env` adds to the environment.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] = ".",
        model: str | None = None,
        *,
        binary: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.root, self.binary, self.model = Path(root).resolve(), _find(binary), model
        if not self.root.is_dir():
            raise SpoorError(f"the root {self.root} is not a folder; give the folder of a project", "usage")
        self.home = Path(tempfile.mkdtemp(prefix="spoor-lab-"))
        self._remove = weakref.finalize(self, shutil.rmtree, self.home, ignore_errors=True)
        inherited = {name: value for name, value in os.environ.items() if name not in ("SPOOR_CONFIG", "SPOOR_TOKEN")}
        self._env = {**inherited, **(env or {}), "SPOOR_HOME": str(self.home)}
        self._client: Client | None = None
        self._config: dict[str, Any] = {}
        self.setup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes the scratch home."""
        self._remove()

    def setup(self, mcp: bool = False) -> None:
        """Starts the config afresh.

        With `mcp`, devbench runs as a separate MCP server on stdio, and the one agent, research, may only read and
        list files. Without it, the agent main has the built-in devbench.
        """
        config: dict[str, Any] = {"agents": {"defaults": {"model": self.model}}} if self.model else {}
        if mcp:
            server = {"command": self.binary, "args": ["devbench", "--root", str(self.root).replace("${", "$${")]}
            research = {"tools": {"allow": ["devbench__read_file", "devbench__list_files"]}}
            config["mcp"] = {"servers": {"devbench": server}}
            config.setdefault("agents", {})["entries"] = {"research": research}
        self._save(config)

    def configure(self, **sections: Any) -> None:
        """Merges keys into the config, where None removes one. A running gateway follows at once."""
        self._save(_merged(self._config, sections))

    def _save(self, config: dict[str, Any]) -> None:
        # A gateway would pass over a broken config, and the test would run on the old one unawares.
        draft = self.home / "next.json"
        draft.write_text(json.dumps(config, indent=1), encoding="utf-8")
        if config:
            _check(self.run("--config", str(draft), "config", "validate"), "config")
        draft.replace(self.home / "spoor.json")
        self._config = config

    def run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs any spoor command in the project, and returns its output whatever its exit code."""
        command = [self.binary, *args]
        return subprocess.run(command, cwd=self.root, env=self._env, input=stdin, capture_output=True, encoding="utf-8")

    @contextmanager
    def gateway(self) -> Iterator[Client]:
        """Runs a gateway on a free port. Meanwhile `ask` goes through it. Its log is gateway.log in `home`."""
        log, command = self.home / "gateway.log", [self.binary, "gateway", "run", "--port", "0"]
        with log.open("ab") as errors:
            process = subprocess.Popen(
                command, cwd=self.root, env=self._env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
            )
        outer = self._client
        with process:
            try:
                if not (url := _first_line(process)):
                    raise SpoorError("the gateway did not start: " + log.read_text("utf-8", "replace")[-2000:])
                self._client = Client(url, self._token())
                yield self._client
            finally:
                self._client = outer
                _stop(process)

    def _token(self) -> str:
        configured = self._config.get("gateway", {}).get("auth", {}).get("token")
        if isinstance(configured, dict):
            return self._env[configured["id"]]
        if configured and configured.startswith("${"):
            return self._env[configured[2:-1]]
        return str(configured or (self.home / "gateway.token").read_text().strip())

    def ask(self, question: str, **options: Unpack[TurnOptions]) -> Turn:
        """Runs one turn, and returns it whatever its verdict."""
        if self._client:
            return self._client.ask(question, **options)
        check_options(options)
        flags = [
            f"--{name.replace('_', '-')}={','.join(value) if isinstance(value, list | tuple) else value}"
            for name, value in options.items()
            if value is not None and name != "attachments"
        ]
        flags += [f"--attach={self._file_of(attachment)}" for attachment in options.get("attachments") or []]
        done = self.run("ask", "--json", *flags, "-", stdin=question)
        if not done.stdout:
            _check(done)
        return unless_failed(json.loads(done.stdout))

    def _file_of(self, attachment: Attachment) -> Path:
        path = Path(tempfile.mkdtemp(prefix="attachment-", dir=self.home), Path(attachment["name"]).name)
        path.write_bytes(attachment["text"].encode())
        return path

    def export(self, session: str, folder: str | os.PathLike[str] | None = None) -> Path:
        """Writes a session as a bundle that `spoor verify` checks, and returns its folder."""
        output = Path(folder or tempfile.mkdtemp(prefix="bundle-", dir=self.home)).resolve()
        _check(self.run("sessions", "export-trajectory", f"--session-key={session}", f"--output={output}"))
        return output

    def tool_events(self, session: str) -> list[ToolEvent]:
        """Returns each call that a session attempted, from its exported trajectory."""
        calls: dict[str, ToolEvent] = {}
        with (self.export(session) / "events.jsonl").open("rb") as lines:
            for event in map(json.loads, lines):
                data = event["data"]
                if event["type"] == "tool.call":
                    calls[data["toolCallId"]] = ToolEvent(
                        toolCallId=data["toolCallId"],
                        name=data["name"],
                        args=data["args"],
                        success=False,
                        executed=True,
                        error="interrupted",
                        observation="",
                    )
                elif event["type"] == "tool.result":
                    call = calls[data["toolCallId"]]
                    call["success"], call["executed"] = data["success"], data["executed"]
                    call["error"], call["observation"] = data.get("error"), data["observation"]
        return list(calls.values())


def _find(binary: str | os.PathLike[str] | None) -> str:
    wanted = os.fspath(binary or os.environ.get("SPOOR") or "spoor")
    if found := shutil.which(wanted):
        return os.path.abspath(found)
    raise SpoorError(f"cannot find the program {wanted}; put spoor on PATH, or set SPOOR to its path", "usage")


def _merged(old: Any, new: Any) -> Any:
    if not isinstance(new, Mapping):
        return new
    both = dict(old) if isinstance(old, dict) else {}
    both |= {key: _merged(both.get(key), value) for key, value in new.items()}
    return {key: value for key, value in both.items() if value is not None}


def _check(done: subprocess.CompletedProcess[str], kind: str = "error") -> None:
    if done.returncode:
        raise SpoorError(done.stderr.strip() or f"spoor ended with exit code {done.returncode}", kind)


def _first_line(process: subprocess.Popen[bytes]) -> str:
    deadline = threading.Timer(_START_SECONDS, process.kill)
    deadline.start()
    try:
        return process.stdout.readline().decode().strip() if process.stdout else ""
    finally:
        deadline.cancel()


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
