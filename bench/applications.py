"""Puts the questions of a file in evals/ to published applications, which it fetches once into .tools/applications.

With --model it asks each through `spoor ask`, and counts what a reader would get. Without, it searches once for
each, and counts those whose answer is among the first 3,000 bytes. Fetching needs pip, npm and go.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

Case = dict[str, Any]
SPOOR = os.environ.get("SPOOR", "bin/spoor")
KEPT = Path(__file__).resolve().parent.parent / ".tools" / "applications"
SHOWN_BYTES = 3000


def fetch(source: str) -> Path:
    """Takes pypi:NAME==VERSION, npm:NAME@VERSION or go:MODULE@VERSION."""
    registry, name = source.split(":", 1)
    if registry == "go":
        return Path(json.loads(subprocess.check_output(["go", "mod", "download", "-json", name], cwd="/"))["Dir"])
    folder = KEPT / re.sub(r"\W", "-", name)
    if not folder.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
        command, form = {"pypi": (pip, "zip"), "npm": (["npm", "pack", "--silent"], "gztar")}[registry]
        with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
            subprocess.check_output([*command, name], cwd=scratch)
            [archive] = Path(scratch).iterdir()
            shutil.unpack_archive(archive, Path(scratch, "unpacked"), form)
            Path(scratch, "unpacked").rename(folder)
    return folder


def has_answer(case: Case, path: str, start: int, end: int) -> bool:
    places = (re.split(r":|-(?=\d+$)", place) for place in case.get("lines", []))
    return any(path == file and start <= int(last) and int(first) <= end for file, first, last in places)


def search(root: Path, query: str) -> str:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    messages: list[Case] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search_code", "arguments": {"query": query}}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen([SPOOR, "devbench", "--root", root], stdin=pipe, stdout=pipe, encoding="utf-8") as server:
        assert server.stdin and server.stdout
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
    return str(reply["result"]["content"][0]["text"])


def try_search(case: Case, root: Path) -> str:
    text = search(root, case["ask"]).encode()[:SHOWN_BYTES].decode(errors="ignore")
    rows = re.findall(r"^(\S+?):(\d+): ", text, re.MULTILINE)
    return "shown" if any(has_answer(case, path, int(line), int(line)) for path, line in rows) else "missed"


def try_model(case: Case, root: Path, model: str, seconds: list[float]) -> str:
    with tempfile.TemporaryDirectory() as home:
        command = [SPOOR, "ask", "--json", "--root", str(root), "--model", model, case["ask"]]
        done = subprocess.run(command, env=os.environ | {"SPOOR_HOME": home}, stdout=subprocess.PIPE, check=False)
    turn = json.loads(done.stdout)
    if turn.get("error"):
        sys.exit(turn["error"]["message"])
    seconds.append(turn["ms"] / 1000)
    if turn["verdict"] == "not_found":
        return "wrongly not found" if "lines" in case else "right"
    if turn["verdict"] != "verified":
        return "not verified"
    cited = any(c["ok"] and has_answer(case, c["path"], c["start"], c["end"]) for c in turn["citations"])
    words = re.sub(r"\S+:\d+", "", turn["answer"])
    said = all(re.search(pattern, words, re.IGNORECASE) for pattern in case.get("says", []))
    return "right" if cited and said else "verified but wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--at-least", type=int, default=0, help="fail if fewer are right, or shown")
    args = parser.parse_args()
    suite = tomllib.loads(args.questions.read_text(encoding="utf-8-sig"))
    roots = {name: fetch(project["source"]) / project["folder"] for name, project in suite["projects"].items()}
    outcomes: Counter[str] = Counter()
    seconds: list[float] = []
    for case in suite["cases"]:
        root = roots[case["project"]]
        if args.model or "lines" in case:
            outcome = try_model(case, root, args.model, seconds) if args.model else try_search(case, root)
            outcomes[outcome] += 1
            print(f"{outcome:20}{case['project']}: {case['ask']}", flush=True)
    print(f"Of {outcomes.total()}:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    if seconds:
        print(f"Median wait: {statistics.median(seconds):.0f} s")
    if outcomes["right"] + outcomes["shown"] < args.at_least:
        sys.exit(f"At least {args.at_least} were wanted.")


if __name__ == "__main__":
    main()
