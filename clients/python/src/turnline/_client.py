"""The client, which makes turns and owns the buffer that they share."""

import os
import time
import uuid
from typing import Self

from ._identity import TurnIdentity
from ._outbox import EXIT_SECONDS, Outbox
from ._service import Service
from ._turn import Turn
from .events import Event

Id = str | int | uuid.UUID


class Client:
    """One for the whole process is enough: threads, event loops and forked workers can share it.

    Problems go to the logger `turnline`, and never to the agent.

    Args:
        url: Defaults to `TURNLINE_URL`, or else http://127.0.0.1:7411.
        token: An access token with the `ingest` scope. Defaults to `TURNLINE_TOKEN`.
        project_id: The project of new conversations.
        ttl_seconds: How long after a worker dies its turn shows as interrupted.
        buffer_events_max: How many events are kept while the service is away.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        project_id: Id | None = None,
        ttl_seconds: float = 60,
        buffer_events_max: int = 10_000,
    ) -> None:
        if not ttl_seconds > 0:
            raise ValueError(f"ttl_seconds must be above 0, not {ttl_seconds!r}")
        url = url or os.environ.get("TURNLINE_URL") or "http://127.0.0.1:7411"
        self._outbox = Outbox(Service(url, token or os.environ.get("TURNLINE_TOKEN")), buffer_events_max)
        self._project_id = project_id
        self._ttl_seconds = ttl_seconds

    def turn(
        self,
        conversation_id: Id,
        *,
        request: str | None = None,
        turn_id: Id | None = None,
        attempt: int = 1,
        resume: bool = False,
        user_id: Id | None = None,
        project_id: Id | None = None,
        task_id: Id | None = None,
        origin: str | None = None,
        cwd: str | None = None,
    ) -> Turn:
        """Makes a turn, which starts with its `with` or `async with` block and ends with it.

        An exception fails the turn, a cancellation cancels it, and both go on to the caller.

        A retry passes the same `turn_id`, such as its job's id, and a higher `attempt`. Without a `turn_id` it takes
        over the conversation's newest unfinished turn with the same request, for which the token needs `read` too.

        With `resume`, the turn with this `turn_id` and `attempt` goes on after `leave_waiting`, and its waits close.
        """
        if not isinstance(attempt, int) or attempt < 1:
            raise ValueError(f"attempt must be a whole number from 1, not {attempt!r}")
        if resume and turn_id is None:
            raise ValueError("resume needs the turn_id of the turn that waits")
        identity = TurnIdentity(str(conversation_id), _text(turn_id), request, attempt)
        about = {
            "request": request,
            "user_id": _text(user_id),
            "project_id": _text(self._project_id if project_id is None else project_id),
            "task_id": _text(task_id),
            "origin": origin,
            "cwd": cwd,
        }
        return Turn(self._outbox, identity, None if resume else about, self._ttl_seconds)

    def send(self, event: Event) -> None:
        """Sends any event, dated now and numbered unless it already is."""
        at = event.get("at") or time.time_ns() // 1_000_000
        self._outbox.put({**event, "at": at, "event_id": event.get("event_id") or uuid.uuid4().hex})

    def flush(self, timeout_seconds: float = EXIT_SECONDS) -> bool:
        """Waits for the service to answer for all events so far, and returns whether it did in time."""
        return self._outbox.flush(timeout_seconds)

    async def aflush(self, timeout_seconds: float = EXIT_SECONDS) -> bool:
        """`flush`, for an event loop."""
        return await self._outbox.aflush(timeout_seconds)

    def close(self, timeout_seconds: float = EXIT_SECONDS) -> None:
        """Flushes, then drops and logs what is left. This happens by itself when the process exits."""
        self.flush(timeout_seconds)
        self._outbox.give_up()

    async def aclose(self, timeout_seconds: float = EXIT_SECONDS) -> None:
        """`close`, for an event loop."""
        await self.aflush(timeout_seconds)
        self._outbox.give_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _text(id: Id | None) -> str | None:
    return None if id is None else str(id)
