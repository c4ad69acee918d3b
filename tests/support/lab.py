"""A Spoor home and a small project, driven through the binary."""

import json
import os
import socket
import sqlite3
import subprocess
from contextlib import closing
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from scripted import NAME, Model, read, say

TOKEN = "owner-token-for-the-tests"
SENDER_TOKEN = "sender-token-for-the-tests"
OTHER_TOKEN = "other-token-for-the-tests-too"
ANSWER = "The timeout is 30 seconds, at src/config.py:4: `TIMEOUT = 30`."
MARKUP = "<img src=x onerror=window.hacked=1></script><script>window.hacked=1</script><!--<style>*{display:none}</style>"
FILES = {
    "src/config.py": '# Настройки 设置\nimport os\n\nTIMEOUT = 30  # seconds\nRETRIES = 2\n问候 = "你好，世界"\n',
    "page.html": f"<h1>Title</h1>\n{MARKUP}\n<p>admin\u202e user</p>\n",
    ".env": "KEY=hidden\n",
}


class Lab:
    def __init__(self, folder, binary):
        self.folder, self.binary, self.model, self.processes = folder, binary, Model(), []
        self.home, self.project = folder / "home", folder / "project"
        self.home.mkdir(parents=True)
        for name, text in FILES.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text, encoding="utf-8")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "SPOOR_HOME": str(self.home)}
        # Until a gateway runs, its port is one that is held here and answers nobody.
        self.silent = socket.socket()
        self.silent.bind(("127.0.0.1", 0))
        self.servers, self.tools = {}, {}
        self.configure(self.silent.getsockname()[1])

    def configure(self, port=None):
        self.port = port or self.port
        helper = {"tools": {"alsoAllow": ["sessions_spawn"]}}
        reader = {"tools": {"deny": ["devbench__search_code"], "ask": ["devbench__list_files"]}}
        senders = {"guest": {"token": SENDER_TOKEN}, "other": {"token": OTHER_TOKEN, "agents": ["reader"]}}
        config = {
            "models": {"providers": {"ollama": {"baseUrl": self.model.url}}},
            "agents": {"defaults": {"model": f"ollama/{NAME}"}, "entries": {"main": {}, "reader": reader, "lead": helper}},
            "mcp": {"servers": {"devbench": {"builtin": "devbench"}, **self.servers}},
            "tools": self.tools,
            "gateway": {"port": self.port, "auth": {"token": TOKEN, "senders": senders}},
        }
        (self.home / "spoor.json").write_text(json.dumps(config))

    def run(self, *args):
        return subprocess.run([self.binary, *args], cwd=self.project, env=self.env, capture_output=True, text=True, timeout=60)

    def spawn(self, *args, **env):
        process = subprocess.Popen([self.binary, *args], cwd=self.project, env=self.env | env, stdout=subprocess.PIPE, text=True)
        self.processes.append(process)
        return process

    def start(self, *args, **env):
        """Starts a command that serves, and returns it with the address that it prints."""
        process = self.spawn(*args, **env)
        return process, process.stdout.readline().strip()

    def start_gateway(self):
        self.gateway, self.url = self.start("gateway", "run", "--port", "0")
        self.configure(int(self.url.rsplit(":", 1)[1]))

    def ask(self, key, question, *steps, flags=()):
        self.model.script(*(steps or [read("src/config.py"), say(ANSWER)]))
        return json.loads(self.run("ask", "--json", "--session", key, *flags, question).stdout)

    def request(self, path, token=TOKEN, **body):
        request = Request(self.url + path, json.dumps(body).encode() if body else None)
        request.add_header("Authorization", f"Bearer {token}")
        request.add_header("Content-Type", "application/json")
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return response.status, json.load(response)
        except HTTPError as refusal:
            return refusal.code, json.load(refusal)

    def sign_in(self, page, token=TOKEN):
        if not page.url.startswith(self.url):
            page.goto(self.url)
        page.get_by_label("Or paste a token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_label("Sign out").wait_for()

    def address(self, key):
        return f"{self.url}/#/sessions/{quote(key, safe='')}"

    def export(self, key):
        folder = self.folder / "exports" / quote(key, safe="")
        done = self.run("sessions", "export-trajectory", "--session-key", key, "--output", str(folder), "--format", "html")
        assert done.returncode == 0, done.stderr
        return folder / "trajectory.html"

    def events(self, key):
        with closing(sqlite3.connect(self.home / "spoor.db")) as db:
            query = "SELECT ts, type, data FROM events JOIN sessions ON id = session WHERE key = ? ORDER BY events.seq"
            return db.execute(query, [key]).fetchall()

    def store(self, key, events):
        """Writes a session straight into the record, for one that would take too long to make by asking."""
        with closing(sqlite3.connect(self.home / "spoor.db")) as db, db:
            head = db.execute("INSERT INTO sessions (key, seq, updated) VALUES (?, ?, ?)", [key, len(events), events[-1][0]])
            rows = [(head.lastrowid, seq, *event) for seq, event in enumerate(events, 1)]
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)

    def store_turns(self, key, count):
        """Stores a session of so many verified turns, which ask "Question 1" and so on."""
        self.ask(f"{key}-pattern", "Question NUMBER")
        started, asked, *rest = self.events(f"{key}-pattern")
        turns = [[(*asked[:2], asked[2].replace("NUMBER", str(n))), *rest] for n in range(1, count + 1)]
        self.store(key, [started, *[event for turn in turns for event in turn]])

    def close(self):
        for process in self.processes:
            process.terminate()  # so that it ends its own servers
            process.communicate()
        self.silent.close()
        self.model.shutdown()
        self.model.server_close()
