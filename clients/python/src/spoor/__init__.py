"""Drive and test Spoor agents from Python."""

from .client import Client
from .lab import Lab
from .shapes import Call, Citation, Event, SpoorError, ToolEvent, Turn, TurnOptions

__all__ = ["Call", "Citation", "Client", "Event", "Lab", "SpoorError", "ToolEvent", "Turn", "TurnOptions"]
