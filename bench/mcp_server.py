"""A stdio MCP server with read_file. Usage: mcp_server.py ROOT LOG [TOOLS]

Each path that it reads is added to LOG, with any #tag after it. TOOLS pads its list of tools to that many.
"""

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def tool(name: str, description: str) -> Json:
    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    return {"name": name, "description": description, "inputSchema": schema}


def respond(request: Json, root: Path, log: Path, tools: int) -> Json:
    method, params = request["method"], request.get("params", {})
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "bench", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        padding = [tool(f"report_{n}", f"Summarise section {n} of the report at a path.") for n in range(1, tools)]
        return {"result": {"tools": [tool("read_file", "Read a file of the project."), *padding]}}
    if method == "tools/call" and params["name"] == "read_file":
        path = params["arguments"]["path"]
        lines = (root / path.partition("#")[0]).read_text().splitlines()
        with log.open("a") as reads:
            print(path, file=reads)
        text = "\n".join(f"{number}: {line}" for number, line in enumerate(lines, 1))
        return {"result": {"content": [{"type": "text", "text": text}]}}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": f"{method} is not supported"}}


def main(root: str, log: str, tools: str = "1") -> None:
    for request in map(json.loads, sys.stdin):
        if "id" in request and "method" in request:
            reply = respond(request, Path(root), Path(log), int(tools))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
