"""Drive and test Spoor agents from Python."""

from .client import Client
from .lab import Lab
from .shapes import Attachment, Call, Citation, Event, Search, SpoorError, ToolEvent, Turn, TurnOptions

__all__ = [
    "Attachment",
    "Call",
    "Citation",
    "Client",
    "Event",
    "Lab",
    "Search",
    "SpoorError",
    "ToolEvent",
    "Turn",
    "TurnOptions",
]
