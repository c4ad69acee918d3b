"""A small server on the official Python package. With a port as argument it speaks streamable HTTP."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("small")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.resource("note://motto")
def motto() -> str:
    return "семь раз отмерь"


@server.prompt()
def review(path: str) -> str:
    return f"请审阅 {path}"


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
