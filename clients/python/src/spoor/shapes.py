"""The JSON that Spoor returns, as typed dictionaries."""

from typing import Any, Literal, NotRequired, TypedDict

Verdict = Literal["verified", "observed", "not_found", "unverified"]


class SpoorError(Exception):
    """Something failed. An answer that falls short is not an error: read its verdict.

    `type` is Spoor's word for the fault, such as "model" or "usage". `status` is the HTTP status, if there was one.
    """

    def __init__(self, message: str, type: str = "error", status: int | None = None) -> None:
        super().__init__(message)
        self.type, self.status = type, status


class Failure(TypedDict):
    type: str
    message: str


class Problem(TypedDict):
    code: str
    message: str


class Citation(TypedDict):
    path: str
    start: int
    end: int
    ok: bool
    text: str
    call: str
    server: NotRequired[str]
    commit: NotRequired[str]
    result: NotRequired[str]


class Attachment(TypedDict):
    """Text that goes with a question. It is no evidence."""

    name: str
    text: str


class Attached(TypedDict):
    name: str
    bytes: int


class Call(TypedDict):
    id: str
    name: str
    arguments: Any
    executed: bool
    success: bool
    error: NotRequired[str]
    observation: str
    ms: int


class Search(TypedDict):
    """What one search covered. `omitted` names the kinds of file that it left out."""

    query: str
    path: str
    matches: int
    omitted: list[str]
    server: str


class Usage(TypedDict):
    requests: int
    inputTokens: int
    outputTokens: int


class Turn(TypedDict):
    session: str
    agent: str
    model: str
    root: str
    commit: NotRequired[str]
    question: str
    attachments: list[Attached]
    ok: bool
    error: Failure | None
    answer: str
    verdict: Verdict
    stop: str
    problems: list[Problem]
    warnings: list[str]
    citations: list[Citation]
    calls: list[Call]
    searches: list[Search]
    usage: Usage
    repairs: int
    rules: NotRequired[int]
    ms: int


class Event(TypedDict):
    seq: int
    ts: str
    type: str
    sessionKey: str
    data: dict[str, Any]


class ToolEvent(TypedDict):
    """A call and its result, from an exported trajectory."""

    toolCallId: str
    name: str
    args: Any
    success: bool
    executed: bool
    error: str | None
    observation: str


class TurnOptions(TypedDict, total=False):
    """The choices of `spoor ask`. `tools` caps this turn's calls, and `timeout` is in seconds."""

    agent: str
    session: str
    attachments: list[Attachment]
    tools: list[str]
    require: Literal["auto", "verified", "observed", "none"]
    max_steps: int
    timeout: float
    side: bool
    step: bool


def check_options(options: TurnOptions) -> None:
    if unknown := options.keys() - TurnOptions.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(TurnOptions.__annotations__)}")
    if not isinstance(options.get("tools", []), list | tuple):
        raise TypeError('tools is a list of names, such as ["devbench__read_file"]')


def unless_failed(turn: Turn) -> Turn:
    """Raises for a turn that a model, a server or the store broke, so that no test mistakes it for a poor answer."""
    if failure := turn["error"]:
        raise SpoorError(failure["message"], failure["type"])
    return turn
