"""Reports an agent's turns to turnline, without ever blocking or failing the agent."""

from ._client import Client
from ._tokens import viewer_token
from ._turn import Span, Turn
from .events import Event, ToolCall

__all__ = ["Client", "Event", "Span", "ToolCall", "Turn", "viewer_token"]
