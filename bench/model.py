"""A model that needs no time: it reads one file and then cites it, in Ollama's protocol or OpenAI's."""

import json
import threading
import uuid
from collections import deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

MODEL = "scripted"
QUESTION = "How long is a basket kept?"
FILE, LINE = "shop/settings.py", "BASKET_DAYS = 14"
SOURCE = f'"""Settings of the shop."""\n\nCURRENCY = "EUR"\n{LINE}\nPAGE_SIZE = 50\n'
ANSWER = f"It is set at {FILE}:4: `{LINE}`."


def next_move(request: Json) -> Json | str:
    """A call, or the text of a reply. The answer comes only once a tool has shown the line."""
    for message in reversed(request["messages"]):
        content = str(message.get("content"))
        if message["role"] == "tool":
            return ANSWER if LINE in content else f"The read failed: {content[:300]}"
        if message["role"] == "user" and QUESTION in content:
            break
    names = [tool["function"]["name"] for tool in request.get("tools") or []]
    if not names:
        return "Baskets"  # opencode asks for a title
    read = next((name for name in names if name.endswith("_read_file")), None)
    if read is None and "tool_call" in names:  # behind a tool search, take the shortest way
        return {"name": "tool_call", "arguments": {"id": "bench__read_file", "args": {"path": FILE}}}
    return {"name": read or "bench__read_file", "arguments": {"path": FILE}}


def ollama_reply(move: Json | str, tokens: int) -> str:
    said = {"content": move} if isinstance(move, str) else {"content": "", "tool_calls": [{"function": move}]}
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": tokens, "eval_count": 20}
    return json.dumps({"model": MODEL, "message": {"role": "assistant", **said}, **end}) + "\n"


def openai_reply(move: Json | str, tokens: int) -> str:
    said: Json = {"content": move}
    if not isinstance(move, str):
        function = {"name": move["name"], "arguments": json.dumps(move["arguments"])}
        said = {"tool_calls": [{"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}]}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": MODEL}
    end = {"index": 0, "delta": {}, "finish_reason": "stop" if isinstance(move, str) else "tool_calls"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
    chunks = [
        {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **said}}]},
        {**head, "choices": [end], "usage": usage},
    ]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class Model(ThreadingHTTPServer):
    """Serves on loopback. As a proxy it forwards nothing, and notes in `refused` what was asked for."""

    request_queue_size = 256

    def __init__(self, window: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.window = f"http://127.0.0.1:{self.server_port}", window
        self.play: Callable[[Json], Json | str] = next_move
        self.requests: deque[bytes] = deque(maxlen=20)
        self.refused: set[str] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients exit without closing their connections. A real fault shows as a run that does not count."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send(self, body: str, kind: str = "application/json", status: int = 200) -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/api/chat":
            self.server.requests.append(body)
            self.send(ollama_reply(self.server.play(json.loads(body)), len(body) // 4), "application/x-ndjson")
        elif self.path == "/v1/chat/completions":
            self.server.requests.append(body)
            self.send(openai_reply(next_move(json.loads(body)), len(body) // 4), "text/event-stream")
        elif self.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": self.server.window}
            self.send(json.dumps({"model_info": info, "capabilities": ["completion", "tools"]}))
        else:
            if not self.path.startswith("/"):
                self.server.refused.add(self.path)
            self.send('{"error": "not found"}', status=404)

    do_GET = do_CONNECT = do_POST
