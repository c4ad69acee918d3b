"""A model that speaks as much of Ollama's protocol as Spoor needs, and says what it is told to.

As a program it prints its address, and then answers each question by reading a file: scripted.py PATH ANSWER
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "scripted:latest"


def say(text):
    return {"content": text}


def call(tool, **arguments):
    return {"content": "", "tool_calls": [{"function": {"name": tool, "arguments": arguments}}]}


def read(path):
    return call("devbench__read_file", path=path)


class Model(ThreadingHTTPServer):
    """Each request takes the next step, and the last one repeats.

    A step is a message, an HTTP status, a function from the request to a message, or a threading.Event to wait for.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps):
        self.steps = list(steps)

    def reply(self, request):
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        if isinstance(step, threading.Event):
            step.wait(60)
            return self.reply(request)
        return step(request) if callable(step) else step

    def handle_error(self, request, client_address):
        """A turn that is stopped hangs up."""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer(200, {"version": "0.24.0", "models": [{"name": NAME, "model": NAME}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            about = {"general.architecture": "llama", "llama.context_length": 32768}
            return self.answer(200, {"capabilities": ["completion", "tools"], "model_info": about})
        if not request.get("messages"):
            return self.answer(200, {"done": True, "done_reason": "load"})
        reply = self.server.reply(request)
        if isinstance(reply, int):
            return self.answer(reply, {"error": "the model refuses"})
        usage = {"prompt_eval_count": len(json.dumps(request)) // 4, "eval_count": 20}
        self.answer(200, {"message": {"role": "assistant", **reply}, "done": True, "done_reason": "stop", **usage})

    def answer(self, status, body):
        text = json.dumps(body).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


if __name__ == "__main__":
    model = Model()
    model.script(lambda request: say(sys.argv[2]) if request["messages"][-1]["role"] == "tool" else read(sys.argv[1]))
    print(model.url, flush=True)
    threading.Event().wait()
