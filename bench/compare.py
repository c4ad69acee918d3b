"""One question through Spoor, OpenClaw and opencode, with the same scripted model and stdio MCP server.

SPOOR names the binary. Needs GNU time, and `npm install --prefix DIR openclaw@2026.9.6 opencode-ai@1.19.5`.
Each program keeps its default tools and prompt, and has one untimed run to set up its home. Memory is the peak of
its largest process, in one more run. OpenClaw's prompt holds the starter files that it writes into a new workspace,
and the model calls the tool without first searching for it. Exits 1 if a program gives no figure.
"""

import argparse
import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median

from model import ANSWER, MODEL, QUESTION
from rig import Failed, Rig, positive, program, run_main, scratch, timed, write

WINDOW = 131072  # room for the largest prompt, so that nobody compacts
Command = Callable[[], list[str]]


def spoor(rig: Rig, _: Path) -> Command:
    rig.configure(rig.server())
    return rig.ask


def openclaw(rig: Rig, programs: Path) -> Command:
    binary, (command, *args) = program(str(programs / "openclaw")), rig.server()
    model = {"id": MODEL, "name": MODEL, "contextWindow": WINDOW, "maxTokens": 4096}
    provider = {"api": "ollama", "baseUrl": rig.model.url, "apiKey": "dummy", "models": [model]}
    config = {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "logging": {"file": str(rig.folder / "openclaw.log")},
        "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"ollama": provider}},
        "agents": {"defaults": {"model": f"ollama/{MODEL}", "workspace": str(rig.project)}},
        "mcp": {"servers": {"bench": {"command": command, "args": args}}},
    }
    write(rig.home / ".openclaw/openclaw.json", json.dumps(config))
    rig.env |= {"OPENCLAW_NO_AUTO_UPDATE": "1"}
    return lambda: [binary, "agent", "--local", "--session-id", str(uuid.uuid4()), "-m", QUESTION]


def opencode(rig: Rig, programs: Path) -> Command:
    binary = program(str(programs / "opencode"))
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{rig.model.url}/v1", "apiKey": "dummy"},
        "models": {MODEL: {"limit": {"context": WINDOW, "output": 4096}}},
    }
    config = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["local"],
        "provider": {"local": provider},
        "model": f"local/{MODEL}",
        "mcp": {"bench": {"type": "local", "command": rig.server()}},
    }
    write(rig.home / ".config/opencode/opencode.json", json.dumps(config))
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"):
        rig.env[f"OPENCODE_DISABLE_{feature}"] = "1"
    rig.env["OPENCODE_PURE"] = "1"
    return lambda: [binary, "run", QUESTION]


PROGRAMS = {"spoor": spoor, "opencode": opencode, "openclaw": openclaw}


def keep_offline(rig: Rig) -> None:
    """Whatever a setting does not turn off meets a proxy that forwards nothing."""
    proxies = {"http_proxy": rig.model.url, "https_proxy": rig.model.url, "no_proxy": "127.0.0.1"}
    rig.env |= proxies | {name.upper(): value for name, value in proxies.items()}
    rig.env |= {"NODE_USE_ENV_PROXY": "1", "DO_NOT_TRACK": "1"}
    rig.env |= {"npm_config_offline": "true", "npm_config_registry": rig.model.url}


def measure(rig: Rig, command: Command, rounds: int) -> str:
    rig.time_answer(command())
    floors, times = [], []
    for _ in range(rounds):
        floors.append(median(timed(lambda: rig.run(rig.server())) for _ in range(5)))
        times.append(rig.time_answer(command()))
    rig.model.requests.clear()
    with rig.served_read():
        peak = rig.peak_mib(command(), ANSWER)
    first = next(body for body in rig.model.requests if json.loads(body).get("tools"))  # not the one for a title
    took, floor = median(times) * 1000, median(floors) * 1000
    return f"{took:10.1f}{floor:10.1f}{took / floor:9.2f}{peak:10.1f}{len(first):15,}{len(rig.model.requests):10}"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rivals", type=Path, required=True, metavar="DIR", help="the folder with node_modules")
    parser.add_argument("--node", type=Path, metavar="DIR", help="the folder with a node that OpenClaw accepts")
    parser.add_argument("--rounds", type=positive, default=3, help="timed runs of each program (default 3)")
    parser.add_argument("--only", choices=PROGRAMS, action="append", help="may be repeated")
    options = parser.parse_args()
    print(f"{'':10}{'median ms':>10}{'server ms':>10}{'ratio':>9}{'peak MiB':>10}{'request bytes':>15}{'requests':>10}")
    worked = True
    for name in options.only or PROGRAMS:
        with scratch(WINDOW) as rig:
            keep_offline(rig)
            if options.node:
                rig.env["PATH"] = f"{options.node.resolve()}{os.pathsep}{rig.env['PATH']}"
            try:
                row = measure(rig, PROGRAMS[name](rig, options.rivals / "node_modules/.bin"), options.rounds)
            except Failed as error:
                row, worked = f"no figure: {error}", False
            print(f"{name:10}{row}", flush=True)
            if rig.model.refused:
                print(f"{'':10}was refused the way to {', '.join(sorted(rig.model.refused))}")
    return worked


if __name__ == "__main__":
    run_main(main)
