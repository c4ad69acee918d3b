"""What a user waits for on a trained model: loading it, reading the prompt, and writing.

Asks questions about Go's net/http through a relay to the Ollama at $OLLAMA_HOST, which reports each of those times.
"""

import json
import os
import subprocess
import tempfile
import threading
import urllib.request
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import perf_counter

QUESTIONS = [
    "What is the default limit on the size of request headers?",
    "How many idle connections per host are kept by default?",
    "Which function parses the Range header?",
    "What is the longest polling interval during a graceful shutdown?",
]
PARTS = {"loading": "load_duration", "reading": "prompt_eval_duration", "writing": "eval_duration"}
OLLAMA = "http://" + os.environ.get("OLLAMA_HOST", "127.0.0.1:11434").removeprefix("http://")
seconds: defaultdict[str, float] = defaultdict(float)


class Relay(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        with urllib.request.urlopen(OLLAMA + self.path, body) as response:
            reply = response.read()
        if self.path == "/api/chat":
            last = json.loads(reply.splitlines()[-1])
            for part, field in PARTS.items():
                seconds[part] += last.get(field, 0) / 1e9
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    relay = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    root = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip() + "/src/net/http"
    with tempfile.TemporaryDirectory() as home:
        env = {"SPOOR_HOME": home, "OLLAMA_HOST": f"127.0.0.1:{relay.server_port}", "PATH": os.environ["PATH"]}
        for question in QUESTIONS:
            seconds.clear()
            started = perf_counter()
            command = [os.environ.get("SPOOR", "spoor"), "ask", "--json", "--root", root, question]
            turn = json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)
            if turn["error"]:
                raise SystemExit(turn["error"]["message"])
            parts = ", ".join(f"{part} {seconds[part]:.1f}" for part in PARTS)
            print(f"{perf_counter() - started:5.1f} s ({parts})  {turn['verdict']}  {turn['model']}", flush=True)


if __name__ == "__main__":
    main()
